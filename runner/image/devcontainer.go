package image

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"sluice/config"
	"sluice/lists"
	"sluice/runner/sandbox"
)

// DevcontainerFiles are the patterns for where a devcontainer.json may be. The first that matches counts.
var DevcontainerFiles = []string{".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json"}

const maxDevcontainer = 256 << 10

// Devcontainer returns the image that a repository's devcontainer.json names. It is given the files that match
// [DevcontainerFiles], by their paths. Its error is a [sandbox.ImageError].
func Devcontainer(files map[string][]byte) (string, error) {
	for _, pattern := range DevcontainerFiles {
		found := lists.Keep(slices.Sorted(maps.Keys(files)), func(name string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
		if len(found) > 1 {
			return "", refusal("there are several devcontainers, such as `%s` and `%s`. Give `image` the name of the image that tasks should have", found[0], found[1])
		} else if len(found) == 1 {
			return readDevcontainer(found[0], files[found[0]])
		}
	}
	return "", refusal("`image` is `devcontainer`, but the repository has no `%s` and no `%s`. Add one, or give `image` the name of an image",
		DevcontainerFiles[0], DevcontainerFiles[1])
}

func readDevcontainer(name string, data []byte) (string, error) {
	if len(data) > maxDevcontainer {
		return "", refusal("`%s` is larger than the limit of %d KiB", name, maxDevcontainer>>10)
	}
	var file struct {
		Image, DockerFile string
		Build             struct{ Dockerfile string }
		DockerComposeFile json.RawMessage
		Features          map[string]json.RawMessage
	}
	// The added line break ends a comment on the last line.
	data, err := hujson.Standardize(slices.Concat(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	const prebuild = "Sluice builds no images: push one with `devcontainer build --push`, and give `image` its name"
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch image := strings.TrimSpace(file.Image); {
	case mistyped != nil:
		return "", refusal("`%s` is not valid: `%s` can't be a JSON %s. Mend it", name, cmp.Or(strings.ToLower(mistyped.Field), "{}"), mistyped.Value)
	case err != nil:
		return "", refusal("`%s` is not valid: %s. It must be a file of JSON, and not a link to one", name, strings.TrimPrefix(err.Error(), "hujson: "))
	case file.DockerComposeFile != nil:
		return "", refusal("`%s` needs Docker Compose. Give `image` the name of the image to work in, and start the rest as `services`", name)
	case file.DockerFile != "" || file.Build.Dockerfile != "":
		return "", refusal("`%s` needs a Dockerfile to be built. %s", name, prebuild)
	case len(file.Features) > 0:
		return "", refusal("`%s` has `features`, which need a build. %s", name, prebuild)
	case image == "":
		return "", refusal("`%s` has no `image`. Add one", name)
	case !config.IsImage(image):
		return "", refusal("the `image` in `%s` is not the name of an image. Write it out in full, with no variable", name)
	default:
		return image, nil
	}
}

func refusal(format string, args ...any) error {
	return sandbox.ImageError(fmt.Sprintf(format, args...))
}
