[ "$(sh calc.sh add 2 3)" = 5 ]
[ "$(sh calc.sh add 2 -3)" = -1 ]
