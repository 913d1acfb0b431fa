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
	if strings.EqualFold(f.word(), plan.Devcontainer) {
		return plan.Devcontainer
	}
	return f.matching(IsImage, "`devcontainer`, or an image as `docker pull` takes it, such as `golang:1.26`")
}
