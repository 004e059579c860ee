# SPDX-License-Identifier: BSD-3-Clause
# Usage: COMMAND --help | awk -f options.awk - PAGE
# Prints the page, with the options of the help in place of the line that ends in "lists them.".

FILENAME != ARGV[2] {
    gsub(/-/, "\\-")
    if (sub(/^        +/, "")) {
        options = options $0 "\n"
    } else if (sub(/^ +/, "")) {
        sub(/  +/, "\n")
        options = options ".TP\n.B " $0 "\n"
    }
    next
}

/ lists them\.$/ {
    if (options == "")
        exit 1
    printf "%s", options
    next
}

{ print }
