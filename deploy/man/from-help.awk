# Turns one command's --help into a manual page. Indented text keeps its layout.

function escaped(text,    pieces, count, i) {
    count = split(text, pieces, /\\/)
    text = pieces[1]
    for (i = 2; i <= count; i++)
        text = text "\\e" pieces[i]
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function end_block() {
    if (block == "verbatim")
        print ".fi"
    block = ""
}

function begin_section(title) {
    end_block()
    print ".SH " title
    section = title
    section_is_empty = 1
}

function begin_block(kind) {
    if (block == kind)
        return
    end_block()
    if (section == "SYNOPSIS" || section == "OPTIONS")
        begin_section("DESCRIPTION")
    if (!section_is_empty)
        print ".PP"
    if (kind == "verbatim")
        print ".nf"
    block = kind
    section_is_empty = 0
}

NR == 1 { usage = substr($0, length("usage: ") + 1); next }
/^$/ { end_block(); next }

!section {
    printf ".TH TYPEWATCH-%s 1 %s \"%s\" \"User Commands\"\n", toupper(command), date, version
    begin_section("NAME")
    sub(/\.$/, "")
    print "typewatch\\-" command " \\- " escaped($0)
    begin_section("SYNOPSIS")
    print "\\fB" escaped(usage) "\\fR"
    next
}

/^Flags:$/ { begin_section("OPTIONS"); next }
/^Examples?:$/ { begin_section("EXAMPLES"); next }

section == "OPTIONS" && match($0, /^  --[a-z-]+( [^ ]+)?/) {
    help = substr($0, RLENGTH + 1)
    flag = substr($0, 3, RLENGTH - 2)
    sub(/^ +/, "", help)
    print ".TP\n\\fB" escaped(flag) "\\fR\n" escaped(help)
    next
}

{
    begin_block($0 ~ /^ / ? "verbatim" : "prose")
    print escaped($0)
}

END {
    begin_section("SEE ALSO")
    print ".BR typewatch (1),\n.BR typewatch.ini (5)"
}
