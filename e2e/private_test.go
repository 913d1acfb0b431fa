package e2e

import (
	"net/http"
	"testing"

	"sluice/rig"
)

func TestTheDemosCopyOfOnesOwnRepositoryNeedsAToken(t *testing.T) {
	t.Parallel()
	d := runDemo(t, nil, "--no-app", "--repo", rig.New(t, rig.Options{NoApp: true}).Clone().Dir)
	for address, want := range map[string]int{
		d.info.Get("api_url").Str + "/repos/demo/calc":                     http.StatusNotFound,
		d.info.Get("clone_url").Str + "/info/refs?service=git-upload-pack": http.StatusUnauthorized,
	} {
		reply, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
		equal(t, address, reply.StatusCode, want)
	}
	equal(t, "what a writer reads", d.get("").Get("private").Bool(), true)
}
