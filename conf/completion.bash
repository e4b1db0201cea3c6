# Completion for gpu-nhc. The commands, options and operands come from its own help.
# shellcheck shell=bash

_gpu_nhc() {
	local program=$1 word=$2 previous=$3 choices='' help
	if ((COMP_CWORD == 1)); then
		choices="--help --version $("$program" --help | sed -n 's/^  \([a-z-]\+\)  .*/\1/p')"
	else
		help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
		if [[ $word == -* ]]; then
			choices=$(sed -n 's/^  \(-., \|    \)\(--[a-z-]\+\).*/\2/p' <<<"$help")
		elif [[ $previous == --launcher ]]; then
			choices='plain srun mpirun'
		elif [[ $previous == "${COMP_WORDS[1]}" ]]; then
			choices=$(sed -n '1s/.*\[OPTION\]\.\.\.//p' <<<"$help" | grep -o '[a-z]\+')
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _gpu_nhc gpu-nhc
