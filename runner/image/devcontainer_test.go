package image

import (
	"testing"

	"sluice/rig/expect"
)

func TestDevcontainerNamesTheImage(t *testing.T) {
	for what, files := range map[string]map[string][]byte{
		"as editors save it": {".devcontainer/devcontainer.json": []byte("\ufeff// ours\r\n{\r\n\t/* pinned */ \"image\": \" tools:1 \",\r\n\t\"features\": {},\r\n} // end")},
		"at the top":         {".devcontainer.json": []byte(`{"image": "tools:1"}`), ".devcontainer/gpu/devcontainer.json": []byte(`{"image": "gpu"}`)},
		"in a folder":        {".devcontainer/go/devcontainer.json": []byte(`{"image": "tools:1"}`)},
	} {
		expect.Equal(t, what, expect.Must[string](t)(Devcontainer(files)), "tools:1")
	}
}

func TestDevcontainerThatNamesNoImageGetsTheRemedy(t *testing.T) {
	for text, words := range map[string][]string{
		`{"build": {"dockerfile": "Dockerfile"}}`:          {"needs a Dockerfile", "devcontainer build --push"},
		`{"dockerFile": "Dockerfile"}`:                     {"needs a Dockerfile"},
		`{"image": "tools", "features": {"./local": {}}}`:  {"`features`", "devcontainer build --push"},
		`{"dockerComposeFile": ["a.yml"], "service": "a"}`: {"Docker Compose", "`services`"},
		`{"image": "tools:${localEnv:TAG}"}`:               {"no variable"},
		`{"name": "Ours"}`:                                 {"has no `image`"},
		"{\n\"image\": tools}":                             {"not valid", "line 2"},
	} {
		_, err := Devcontainer(map[string][]byte{".devcontainer.json": []byte(text)})
		refused(t, err, append(words, "`.devcontainer.json`")...)
	}
	_, err := Devcontainer(nil)
	refused(t, err, "has no `.devcontainer/devcontainer.json`")
	_, err = Devcontainer(map[string][]byte{".devcontainer/a/devcontainer.json": nil, ".devcontainer/b/devcontainer.json": nil})
	refused(t, err, "several devcontainers")
}
