# Makes a man page of a page of docs/, so that the two cannot differ. It knows only what those use:
# headings, paragraphs, lists, tables, code, links and emphasis.
# Variables: file (like gpu-nhc.8), summary, synopsis, version, pages (the folder of the other pages).

function replace(text, from, to,    at, done) {
	for (done = ""; (at = index(text, from)); text = substr(text, at + length(from)))
		done = done substr(text, 1, at - 1) to
	return done text
}

function literal(text) { return "\\&" replace(replace(text, "\\", "\\e"), "-", "\\-") }

# A link to another page names that page.
function unlink(text,    link, label, page) {
	while (match(text, /\[[^][]*\]\([^)]*\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 2)
		label = substr(link, 1, index(link, "](") - 1)
		page = substr(link, length(label) + 3)
		sub(/#.*/, "", page)
		sub(/^\.\.\//, "", page)
		text = substr(text, 1, RSTART - 1) label (page ? " (" page ")" : "") substr(text, RSTART + RLENGTH)
	}
	return text
}

function inline(text,    parts, count, i, done) {
	count = split(literal(unlink(text)), parts, "`")
	for (i = 1; i <= count; i++) {
		if (i % 2)
			gsub(/\*/, "", parts[i])
		done = done (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
	}
	return done
}

function start(macro) { if (!fresh || macro != ".PP") print macro; fresh = 0; open = 1 }

# A row is an entry: the first cell its tag, the last its text, and any others follow by their headings.
function row(line,    cells, count, i) {
	count = split(replace(line, "\\|", "\001"), cells, / *\| */) - 1
	for (i = 2; i <= count; i++)
		cells[i] = replace(cells[i], "\001", "|")
	if (!open) {
		for (i = 2; i <= count; i++)
			headings[i] = cells[i]
		open = 1
		return
	}
	start(".TP")
	print inline(cells[2]) "\n" inline(cells[count])
	for (i = 3; i < count; i++)
		print ".br\n" inline(headings[i] ": " cells[i])
}

NR == 1 {
	name = substr(file, 1, length(file) - 2)
	section = substr(file, length(file))
	printf ".TH %s %s \"\" \"gpu-nhc %s\"\n.nh\n.ad l\n", toupper(name), section, version
	print ".SH NAME\n" replace(name, "-", "\\-") " \\- " summary
	print ".SH SYNOPSIS\n" inline(synopsis) "\n.SH DESCRIPTION"
	fresh = 1
	next
}
/^```/ { if ((in_code = !in_code)) { start(".PP"); print ".RS 4\n.nf" } else print ".fi\n.RE"; next }
in_code { print literal($0); next }
/^$/ { open = 0; next }
/^## / { print ".SH " toupper(substr($0, 4)); fresh = 1; next }
/^### / { print ".SS " substr($0, 5); fresh = 1; next }
/^\|-/ { next }
/^\|/ { row($0); next }
/^- / { start(".IP \\(bu 2"); print inline(substr($0, 3)); next }
/^[0-9]\. / { start(".IP " $1 " 3"); print inline(substr($0, 4)); next }
{ if (!open) start(".PP"); sub(/^ +/, ""); print inline($0) }
END {
	print ".SH SEE ALSO\n" inline("`gpu-nhc`(8), `gpu-nhc.conf`(5), `spank_gpu_nhc`(8), `slurm.conf`(5).")
	print inline("The pages that end in .md are in " pages ".")
}
