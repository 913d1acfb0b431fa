package config

import (
	"strings"
	"testing"
)

func TestImage(t *testing.T) {
	pinned := "images.example.com:8443/team/tools:1@sha256:" + strings.Repeat("a", 64)
	for written, want := range map[string]string{"golang:1.26": "golang:1.26", `" node "`: "node", pinned: pinned, "DevContainer": "devcontainer", "None": "", "false": ""} {
		equal(t, want, mustPlan(t, Submission{Title: "Do it", Settings: []byte("image: " + written + "\r\n")}).Policy.Image)
	}
	for _, written := range []string{"https://images.example.com/tools", "docker://node", "./Dockerfile", "Node:22", "node 22", "node@sha256:ab", "{name: node}"} {
		if faults := CheckFile(SettingsFile, []byte("image: "+written), nil, Defaults{}); len(faults) != 1 || !strings.Contains(faults[0].Message, "`image`") {
			t.Errorf("%s: got %v, want one fault", written, faults)
		}
	}
}
