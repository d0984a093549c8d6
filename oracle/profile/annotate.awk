# Reads what count.c wrote, then `objdump -d --no-show-raw-insn`.
# Prints the function, count, address and text of each instruction that ran, separated by tabs.

FNR == NR { runs[$1 ":"] += $2; next }

/^[0-9a-f]+ <.*>:$/ {
    # gcc names its specialised copies of a function `f.constprop.0` and the like.
    if ($2 !~ /^<[.$]/) { name = $2; gsub(/^<|(\..*)?>:$/, "", name) }
    next
}

runs[$1] > 0 {
    address = $1
    sub(/^[^\t]*\t/, "")
    gsub(/\t| +# [0-9a-f]+ | <[^>]*\+0x[0-9a-f]+>$/, " ")
    printf "%s\t%.0f\t%s\t%s\n", name, runs[address], address, $0
}
