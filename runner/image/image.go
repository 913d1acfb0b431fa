// Package image gets the OCI image that a repository's tasks run in. It runs outside the sandbox, and trusts
// neither the registry nor the layers.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// Source gets images with the rights of one repository. Its errors are [sandbox.ImageError].
type Source struct {
	Settings config.Server
	Sandbox  *sandbox.Runtime
	Cache    Cache
	Repo     string // owner/name
}

// Cache keeps folders, as repo.Store does.
type Cache interface {
	Keep(ctx context.Context, key string, fill func(dir string) error) (dir string, release func(), err error)
}

// Pin asks the registry what a reference stands for now, also if it has a digest already. So each run proves its right to
// the image anew. An index is pinned as a whole, which serves replicas of different architectures.
func (s Source) Pin(ctx context.Context, reference string) (workflow.Image, error) {
	from, err := s.locate(reference)
	if err != nil {
		return "", err
	}
	found, err := from.fetch(ctx)
	if err != nil {
		return "", from.explain(err)
	}
	found.close()
	tagged, _, _ := strings.Cut(reference, "@")
	return workflow.Image(tagged + "@" + found.digest.String()), nil
}

// The entries of an image's folder in the cache.
const rootFolder, envFile = "root", "env.json"

// Open returns a pinned image, which stays in the cache until release. If it has to be pulled, pulling is called first.
func (s Source) Open(ctx context.Context, pinned workflow.Image, pulling func()) (image *sandbox.Image, release func(), err error) {
	from, err := s.locate(string(pinned))
	if err != nil {
		return nil, nil, err
	}
	// A digest is no secret. So a copy serves only those who would pull it from the same place with the same rights.
	key := fmt.Sprintf("image %q %q %q", from.reference.Name(), from.grantName, from.grant.URL)
	dir, release, err := s.Cache.Keep(ctx, key, func(dir string) error {
		pulling()
		return s.pull(ctx, from, dir)
	})
	if err != nil {
		return nil, nil, from.explain(err)
	}
	if image, err = load(dir); err != nil {
		err = from.explain(err)
	} else if err = image.Require("every task", "sh"); err == nil {
		return image, release, nil
	}
	release()
	return nil, nil, err
}

// load reads an image that pull has written.
func load(dir string) (*sandbox.Image, error) {
	var env []string
	data, err := os.ReadFile(filepath.Join(dir, envFile))
	if err == nil {
		err = json.Unmarshal(data, &env)
	}
	return sandbox.NewImage(filepath.Join(dir, rootFolder), env), err
}

func (s Source) pull(ctx context.Context, from origin, dir string) error {
	found, err := from.fetch(ctx)
	if err != nil {
		return err
	}
	defer found.close()
	layers, err := found.Layers()
	if err != nil {
		return err
	}
	root := filepath.Join(dir, rootFolder)
	into, err := newTree(root, func(written int64) error { return errors.Join(ctx.Err(), s.Sandbox.CheckRoom(dir, written)) })
	if err != nil {
		return err
	}
	defer into.root.Close()
	for n, layer := range layers {
		if err := applyLayer(into, layer); err != nil {
			return fmt.Errorf("layer %d: %w", n+1, err)
		}
	}
	env, _ := json.Marshal(found.config.Config.Env) // Strings always encode.
	return errors.Join(sandbox.PrepareImage(root, agent.SystemSettings), os.WriteFile(filepath.Join(dir, envFile), env, 0o600))
}

func applyLayer(into *tree, layer v1.Layer) error {
	archive, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := into.apply(archive); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, into.counting(archive)) // The digest is checked at the very end.
	return err
}

// locate finds where an image is, and the credentials that the repository has for it.
func (s Source) locate(text string) (origin, error) {
	if s.Settings.Sandbox.Off {
		return origin{}, sandbox.ErrImageNeedsSandbox
	}
	from := origin{text: text, repo: s.Repo, sandbox: s.Sandbox}
	var err error
	if from.reference, err = name.ParseReference(text); err == nil {
		from.grantName, from.grant = grantFor(s.Settings.ImageRegistries, s.Repo, from.reference.Context())
	}
	if strings.HasPrefix(from.grant.URL, "http:") {
		from.reference, err = name.ParseReference(text, name.Insecure)
	}
	if err != nil {
		return origin{}, from.explain(err)
	}
	return from, nil
}
