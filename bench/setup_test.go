//go:build bench

package bench

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"sluice/rig"
	"sluice/standin"
)

const packages, filesInEach = 300, 100

// npmProject returns a registry of 30,000 files of 1 KB, and the files of a project that needs them all.
func npmProject(t *testing.T) (registry string, project map[string]string) {
	tarballs, random := map[string][]byte{}, random()
	needs, locked := rig.Object{}, rig.Object{}
	for n := range packages {
		name := fmt.Sprint("package", n)
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		for file := range filesInEach {
			path, text := "package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)
			if file > 0 {
				path, text = fmt.Sprintf("lib%d/file%d.js", file%5, file), ""
				for len(text) < 1000 {
					text += fmt.Sprintf("const n%x = %d\n", random.Uint32(), random.Uint32())
				}
			}
			must(0, archive.WriteHeader(&tar.Header{Name: "package/" + path, Size: int64(len(text)), Mode: 0o644}))
			must(archive.Write([]byte(text)))
		}
		must(0, archive.Close())
		must(0, zipped.Close())
		sum := sha512.Sum512(packed.Bytes())
		tarballs["/"+name+"/-/"+name+"-1.0.0.tgz"], needs[name] = packed.Bytes(), "1.0.0"
		locked["node_modules/"+name] = rig.Object{"version": "1.0.0", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tarball := tarballs[r.URL.Path]; tarball != nil {
			_, _ = w.Write(tarball)
			return
		}
		name := r.URL.Path[1:]
		dist := rig.Object{"tarball": fmt.Sprintf("http://%s/%s/-/%[2]s-1.0.0.tgz", r.Host, name)}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(rig.Object{"name": name, "versions": rig.Object{"1.0.0": rig.Object{"name": name, "version": "1.0.0", "dist": dist}}})
	}))
	t.Cleanup(server.Close)
	manifest := rig.Object{"name": "project", "dependencies": needs}
	locked[""] = manifest
	return server.URL, map[string]string{
		".gitignore": "node_modules/\n", "package.json": string(must(json.Marshal(manifest))),
		"package-lock.json": string(must(json.Marshal(rig.Object{"name": "project", "lockfileVersion": 3, "packages": locked}))),
	}
}

func TestSetup(t *testing.T) {
	const samples = 5
	const setup = "npm ci --no-audit --no-fund --registry $SLUICE_REGISTRY_NPM"
	registry, files := npmProject(t)
	maps.Copy(files, largeRepository())
	files[".github/sluice.yml"] = "setup: " + setup
	w := start(t, rig.Options{Files: files, Settings: rig.Object{"registries": rig.Object{"npm": rig.Object{"url": registry, "repos": []string{standin.Repo}}}}})
	count := fmt.Sprint("; test $(find node_modules/*/ -type f | wc -l) = ", packages*filesInEach)
	issue := w.Submit(chains(1, samples+1, true, "date +began=%s%N"+count))
	var starts, fresh []time.Duration
	for task := 1; task <= samples; task++ {
		starts = append(starts, w.handOver(issue, task, 0))
		afresh := exec.Command("sh", "-ec", "git clone --quiet $0 .; "+setup, w.GitHub.CloneURL)
		afresh.Dir, afresh.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SLUICE_REGISTRY_NPM=" + registry, "npm_config_update_notifier=false"}
		fresh = append(fresh, timed(func() { must(afresh.Output()) }))
	}
	r := ratio(median(starts), median(fresh))
	row("/accept to next process, with npm ci of 30,000 files", ms(median(starts)), "a clone and setup "+ms(median(fresh)), times(r), "0.1x or less", r <= 0.1)
}
