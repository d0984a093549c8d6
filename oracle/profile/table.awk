# Reads rows of a program's name, our figure and each rival's. Prints them with our ratio to each rival,
# and the geometric means of those. `columns` names the compilers, separated by spaces.

BEGIN {
    count = split(columns, compilers)
    printf "%-20s %12s", title, compilers[1]
    for (i = 2; i <= count; i++) printf " %12s %6s", compilers[i], "ratio"
    print ""
}

{
    printf "%-20s %12s", $1, $2
    for (i = 2; i <= count; i++) {
        ratio = $(i + 1) > 0 && $2 > 0 ? $2 / $(i + 1) : 1
        logarithms[i] += log(ratio)
        printf " %12s %6.3f", $(i + 1), ratio
    }
    print ""
}

END {
    if (NR == 0) exit
    printf "%-20s %12s", "geometric mean", ""
    for (i = 2; i <= count; i++) printf " %12s %6.3f", "", exp(logarithms[i] / NR)
    print "\n"
}
