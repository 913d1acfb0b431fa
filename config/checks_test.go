package config

import (
	"strings"
	"testing"
)

func TestIgnoreChecks(t *testing.T) {
	read := func(value string) (repository, *source) {
		s := &source{}
		return readRepository(s, []byte("ignoreChecks: "+value), nil), s
	}
	r, _ := read("\r\n- ' dco\u200b '\r\n- License/*\r\n- e2e\u00a0 (ubuntu, *)\r\n- '[beta] c++'\r\n- 3.10\r\n")
	for name, want := range map[string]bool{
		"DCO": true, "license/cla/v2": true, "E2E (ubuntu,\t1.22) ": true, "[beta] C++": true, "3.10": true,
		"DCO tests": false, "license": false, "e2e (macos, 1.22)": false, "b c": false, "3x10": false,
	} {
		if r.policy.IgnoreChecks.Match(name) != want {
			t.Errorf("%q is ignored: %t", name, !want)
		}
	}
	for value, want := range map[string]string{
		"DCO, lint":                "one name in each item",
		"|\n  DCO\n  lint":         "one name in each item",
		"[e2e (ubuntu, 1.22)]":     "in quotes",
		"['!test']":                "only `*` is special",
		"CI / lint (pull_request)": "write `lint`",
		"[CLA: signed]":            "in quotes",
	} {
		if _, s := read(value); len(s.faults) == 0 || !strings.Contains(s.faults[0].Message, want) {
			t.Errorf("%q gives %v, want %q", value, s.faults, want)
		}
	}
}
