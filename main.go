// Sluice is a GitHub App that has coding agents do the tasks of a workflow, under people's review.
package main

import "sluice/app"

func main() { app.Main() }
