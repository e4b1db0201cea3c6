#!/usr/bin/env bats
# The fabric's health in nvidia-smi's output, from drivers that give no summary of it.
load ../lib/node

KEYS=('Bandwidth' 'Route Recovery in progress' 'Route Unhealthy' 'Access Timeout Recovery')

# as_text VALUE..., as_xml VALUE...: one for each of KEYS.
as_text() {
	local key
	printf '%s\n' 'GPU 00000009:01:00.0' '    Fabric' '        State : Completed' '        Status : Success' '        Health'
	for key in "${KEYS[@]}"; do echo "            $key : $1" && shift; done
}

as_xml() {
	local key
	printf '%s\n' '<?xml version="1.0" ?>' '<nvidia_smi_log>' '<gpu id="00000009:01:00.0">' \
		'<fabric><state>Completed</state><status>Success</status><health>'
	for key in "${KEYS[@],,}"; do echo "<${key// /_}>$1</${key// /_}>" && shift; done
	printf '%s\n' '</health></fabric>' '</gpu>' '</nvidia_smi_log>'
}

@test "each condition is judged, in text and in XML" {
	for form in as_text as_xml; do
		while IFS='|' read -r values verdict message; do
			# shellcheck disable=SC2086 # one word for each key
			nhc explain --json <("$form" $values)
			same "$(report '.checks["gpu.fabric"]')" "$verdict"
			[[ -z $message ]] || says "$message"
		done <<-END
			Full False False False|ok|
			N/A N/A N/A N/A|ok|
			Degraded False False False|fail|bandwidth is degraded
			Full True False False|warn|recovering a route
			N/A False True False|fail|an unhealthy route
			Full False False True|fail|an access timeout
		END
	done
}

@test "a condition stands when another output in the same text does not show it" {
	nhc explain --json <(as_text Full False True False && as_text Full False False False)
	says 'an unhealthy route'
}
