// Puppet is the agent that agenttest.Puppet describes, as a program of its own.
package main

import "sluice/runner/agent/agenttest"

func main() { agenttest.ServePuppet() }
