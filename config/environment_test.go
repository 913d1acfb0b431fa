package config

import (
	"strings"
	"testing"
	"time"

	"sluice/workflow/plan"
)

func TestEnvAndServices(t *testing.T) {
	policy := mustPlan(t, Submission{Title: "Do it", Settings: []byte(strings.ReplaceAll(`
env: {CI: true, PORT: 08080, EMPTY: , PRICE: $5}
services:
  db: {run: postgres, port: "5432", ready: pg_isready, timeout: 3m}
  Cache: {Run: redis-server, port: 6379}
`, "\n", "\r\n"))}).Policy
	equal(t, map[string]string{"CI": "true", "PORT": "08080", "EMPTY": "", "PRICE": "$5"}, policy.Env)
	equal(t, []plan.Service{
		{Name: "db", Run: "postgres", Port: 5432, Ready: "pg_isready", Timeout: 3 * time.Minute},
		{Name: "Cache", Run: "redis-server", Port: 6379, Timeout: time.Minute},
	}, policy.Services)

	for settings, want := range map[string]string{
		"env: {PATH: $PATH:/opt}":                       "$SLUICE_PATH",
		"env: {Https_Proxy: none}":                      "is set by Sluice",
		"env: {SLUICE_ENV: x}":                          "is set by Sluice",
		"env: {A-B: x}":                                 "can't be the name of a variable",
		"env: [A=b]":                                    "`name: value`",
		"env: {A: " + strings.Repeat("x", 65<<10) + "}": "64 KiB",
		"services: {db: {port: 5432}}":                  "needs `run`",
		"services: {db: {run: x}}":                      "needs a `port`",
		"services: {db: postgres}":                      "the fields of a service",
		"services: {../db: {run: x, port: 5432}}":       "can't be the name of a service",
		"services: {db: {run: x, port: 80}}":            "from 1024 to 65535",
		"services: {db: {run: x, port: 5432:5432}}":     "from 1024 to 65535",
		"services: {db: {run: x, port: 61000}}":         "Sluice itself",
		"services: {db: {run: x, ports: 5432}}":         "Did you mean `port`?",

		"services: {a: {run: x, port: 5432}, b: {run: x, port: 5432}}": "is that of `a` too",
	} {
		if faults := CheckFile(SettingsFile, []byte(settings), nil, Defaults{}); len(faults) != 1 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%.60s: got %v, want one fault with %q", settings, faults, want)
		}
	}
}
