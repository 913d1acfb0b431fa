package config

import (
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"sluice/workflow/plan"
)

// IsImage reports whether a text is a reference to an OCI image.
func IsImage(text string) bool {
	_, err := name.ParseReference(text)
	return err == nil && !strings.Contains(text, "//") && !strings.HasPrefix(text, ".") && !strings.HasPrefix(text, "/")
}

func (f field) image() string {
	switch word := f.word(); {
	case indexFold([]string{plan.Devcontainer, "devcontainer.json"}, word) >= 0:
		return plan.Devcontainer
	case isOff(word): // These would pass for names on Docker Hub.
		return ""
	}
	return f.matching(IsImage, "`devcontainer`, or an image as `docker pull` takes it, such as `golang:1.26`")
}
