// Helper has the parts of the sluice program that a server starts for each command. For a server
// inside a test's process it takes the place of the test's executable, which is slow to start.
package main

import (
	"sluice/runner/agent"
	"sluice/runner/lfs"
	"sluice/runner/sandbox"
)

func main() {
	sandbox.Main()
	agent.Main()
	lfs.Main()
}
