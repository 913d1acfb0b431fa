package standin_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/standin"
)

const (
	lfsType = "application/vnd.git-lfs+json"
	tracked = "*.wav filter=lfs diff=lfs merge=lfs -text\n"
)

func oidOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointerTo(content string) object { return object{"oid": oidOf(content), "size": len(content)} }

func pointerFile(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oidOf(content), len(content))
}

// cloneWithLFS replaces the fixture's clone with one that uses the real client.
func (f *fixture) cloneWithLFS(remote string) {
	f.t.Helper()
	f.work = f.t.TempDir()
	f.git("clone", "--config=filter.lfs.process=git-lfs filter-process", "--config=filter.lfs.required=true", remote, ".")
	f.git("lfs", "install", "--local")
}

func (f *fixture) holds(path, want string) {
	f.t.Helper()
	got, err := os.ReadFile(filepath.Join(f.work, path))
	f.must(err)
	if string(got) != want {
		f.t.Errorf("%s holds %.200q, want %.200q", path, got, want)
	}
}

func (f *fixture) batch(actor, operation string, status int, objects ...object) answer {
	f.t.Helper()
	return f.call(actor, "POST "+f.CloneURL+"/info/lfs/objects/batch", object{"operation": operation, "objects": objects}, status, "Accept", lfsType)
}

// follow takes an action of a batch's first object, with its headers and then pairs of others.
func (f *fixture) follow(batch answer, name string, body any, status int, more ...string) answer {
	f.t.Helper()
	action := gjson.Get(batch.body, "objects.0.actions."+name)
	var headers []string
	for key, value := range action.Get("header").Map() {
		headers = append(headers, key, value.Str)
	}
	method := map[string]string{"download": "GET ", "upload": "PUT ", "verify": "POST "}[name]
	return f.call(anonymous, method+action.Get("href").Str, body, status, append(headers, more...)...)
}

func (f *fixture) store(content string) {
	f.t.Helper()
	batch := f.batch("writer", "upload", 200, pointerTo(content))
	f.follow(batch, "upload", []byte(content), 200)
	f.follow(batch, "verify", pointerTo(content), 200)
}

func TestLFSWithTheRealClient(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("admin", createRepo, object{"name": "sounds", "private": true, "auto_init": true}, 201)
	f.call("admin", "PUT /repos/demo/sounds/collaborators/reader", object{"permission": "pull"}, 204)
	long := strings.Repeat("A long sound.\x00", 200_000)
	files := []string{".gitattributes", tracked, "long.wav", long, "empty.wav", ""}
	for i := range 101 { // more than one batch
		files = append(files, fmt.Sprintf("short/%d.wav", i), fmt.Sprint("Sound ", i))
	}
	f.cloneWithLFS(f.remote(app, "sounds"))
	f.commit("main", "main", "Add sounds", files...)
	if said := f.git("push", "origin", "main"); strings.Contains(said, "does not support") {
		t.Errorf("the client complains: %s", said)
	}
	f.call(app, "GET /repos/demo/sounds/contents/long.wav", nil, 200, "Accept", "application/vnd.github.raw").says(pointerFile(long))
	f.batch(app, "download", 200, pointerTo(long)).has("objects.0.error.code", "404") // of the other repository

	f.cloneWithLFS(f.remote("reader", "sounds.git"))
	f.holds("long.wav", long)
	f.holds("short/100.wav", "Sound 100")
	f.commit("work", "main", "Add one more", "more.wav", "More")
	f.refusesGit("denied to reader", "lfs", "push", "origin", "work")
}

func TestLFSBatch(t *testing.T) {
	f := start(t, standin.Options{})
	f.store("known")
	f.batch(anonymous, "download", 200, pointerTo("known"), pointerTo("unknown"), object{"oid": "../HEAD"}, object{"oid": oidOf("known"), "size": 1}).
		has("objects.0.actions.download.expires_in", "3600", "objects.#.error.code", "[404,422,422]")
	f.batch(app, "upload", 200, pointerTo("known"), pointerTo("unknown"), object{"oid": oidOf("huge"), "size": 3 << 30}).
		has("objects.0.actions", "", "objects.0.error", "", "objects.1.actions.upload.expires_in", "900", "objects.2.error.code", "422")
	f.batch(app, "download", 200, slices.Repeat([]object{pointerTo("known")}, 100)...)
	f.batch(app, "download", 413, slices.Repeat([]object{pointerTo("known")}, 101)...)
	f.batch(app, "delete", 422, pointerTo("known"))
	f.call(app, "POST "+f.CloneURL+"/info/lfs/objects/batch", object{}, 406)

	for actor, status := range map[string]int{anonymous: 401, "wrong": 401, "reader": 403, "writer": 200} {
		f.batch(actor, "upload", status, pointerTo("new"))
		f.call(actor, "POST "+f.CloneURL+"/info/lfs/locks/verify", object{}, status, "Accept", lfsType)
	}
	f.call("admin", "PATCH ~", object{"private": true}, 200)
	f.renewToken(object{"permissions": object{"contents": "read"}})
	for actor, status := range map[string]int{anonymous: 401, "outsider": 404, "reader": 200, app: 200} {
		f.batch(actor, "download", status, pointerTo("known"))
	}
	f.batch(app, "upload", 403, pointerTo("new"))
}

func TestLFSUploadIsChecked(t *testing.T) {
	f := start(t, standin.Options{})
	sound := pointerTo("sound")
	batch := f.batch(app, "upload", 200, sound)
	f.follow(batch, "upload", []byte("noise"), 400).says("SHA256Mismatch")
	f.follow(batch, "verify", sound, 404)
	f.follow(batch, "upload", []byte("sound"), 200)
	f.batch(app, "download", 200, sound).has("objects.0.error.code", "404")
	f.follow(batch, "verify", object{"oid": oidOf("sound"), "size": 4}, 422)
	f.follow(batch, "verify", sound, 200)
	f.follow(batch, "verify", sound, 200)
	f.follow(f.batch(app, "download", 200, sound), "download", nil, 200).says("sound")
	f.follow(f.batch(app, "download", 200, sound), "download", nil, 206, "Range", "bytes=3-").says("nd")
}

func TestLFSAddressesTakeOnlyTheirOwnAuthorization(t *testing.T) {
	f := start(t, standin.Options{})
	f.store("known")
	token := []string{"Authorization", "Bearer " + f.token(app)}
	download, upload := f.batch(app, "download", 200, pointerTo("known")), f.batch(app, "upload", 200, pointerTo("new"))
	if href := download.text("objects.0.actions.download.href"); strings.HasPrefix(href, f.URL+"/") {
		t.Errorf("the object is on git's own host: %s", href)
	}
	f.follow(download, "download", nil, 400, token...)
	f.follow(upload, "upload", []byte("new"), 403, token...)
	f.follow(upload, "verify", pointerTo("new"), 403, token...)
	f.call(anonymous, "GET "+strings.Replace(download.text("objects.0.actions.download.href"), oidOf("known"), oidOf("new"), 1), nil, 403)

	put := func(body io.Reader, authorizations ...string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, upload.text("objects.0.actions.upload.href"), body)
		f.must(err)
		request.Header["Authorization"] = append(authorizations, upload.text("objects.0.actions.upload.header.Authorization"))
		request.Header.Set("X-Amz-Content-Sha256", oidOf("new"))
		reply, err := http.DefaultClient.Do(request)
		f.must(err)
		defer reply.Body.Close()
		return reply.StatusCode
	}
	content := func() io.Reader { return bytes.NewReader([]byte("new")) }
	twoHeaders, noLength, right := put(content(), token[1]), put(io.MultiReader(content())), put(content())
	if twoHeaders != 501 || noLength != 501 || right != 200 {
		t.Errorf("two authorizations gave %d, no length %d, and a right upload %d", twoHeaders, noLength, right)
	}
}

func TestLFSFaults(t *testing.T) {
	f := start(t, standin.Options{})
	f.store("known")
	download := f.batch(app, "download", 200, pointerTo("known"))
	f.must(f.SetFaults(standin.Faults{ErrorRate: 1}))
	f.batch(app, "download", 502, pointerTo("known"))
	f.follow(download, "download", nil, 502)
	f.store("a person's")

	f.must(f.SetFaults(standin.Faults{LinkSeconds: 0.01}))
	href := f.batch(app, "download", 200, pointerTo("known")).text("objects.0.actions.download.href")
	for deadline := time.Now().Add(time.Minute); f.send(anonymous, "GET "+href, nil).status != 403; {
		if time.Now().After(deadline) {
			t.Fatal("the address never expired")
		}
	}
}

func TestPushOfUnknownLFSObjects(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{"sounds/lost.wav": pointerFile("lost")}})
	f.commit("work", "main", "Add a sound", "sounds/new/a.wav", pointerFile("sound"))
	f.commit("work", "work", "Replace it", "sounds/new/a.wav", "text")
	f.refusesPush("GH008: Your push referenced at least 1 unknown Git LFS object:", app, "work")
	f.refusesPush(oidOf("sound"), "writer", "work", "main:other")
	f.get("~/branches").has("#.name", `["main"]`)
	f.store("sound")
	f.push(app, "work")
}

func TestCopyHasTagsAndLFSObjects(t *testing.T) {
	f := start(t, standin.Options{})
	f.cloneWithLFS(f.CloneURL)
	f.git("config", "lfs.storage", "elsewhere")
	f.commit("main", "main", "Add a sound", ".gitattributes", tracked, "a.wav", "first")
	f.git("tag", "--annotate", "--message=One", "v1.0")
	f.commit("main", "main", "Change it", "a.wav", "second")
	worktree, described := filepath.Join(t.TempDir(), "worktree"), f.git("describe")
	f.git("worktree", "add", worktree)

	copied, err := standin.Start(standin.Options{CloneFrom: worktree, Dir: t.TempDir()})
	f.must(err)
	defer copied.Close()
	f.cloneWithLFS(copied.CloneURL)
	answer{t: t, body: f.git("describe")}.says(described)
	f.holds("a.wav", "second")
	f.git("checkout", "v1.0")
	f.holds("a.wav", "first")
}
