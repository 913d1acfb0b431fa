package queue_test

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func openBlobs(t *testing.T, address string) *queue.Blobs {
	t.Helper()
	blobs, err := queue.OpenBlobs(t.Context(), address, os.Getenv)
	must(t, err)
	t.Cleanup(func() { must(t, blobs.Close()) })
	return blobs
}

func from(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}

func readBlob(t *testing.T, blobs *queue.Blobs, name string) string {
	t.Helper()
	r, err := blobs.Read(t.Context(), name)
	if errors.Is(err, fs.ErrNotExist) {
		return "missing"
	}
	must(t, err)
	defer r.Close()
	content, err := io.ReadAll(r)
	must(t, err)
	return string(content)
}

// exercise is what every kind of store must do. It leaves the blobs "a" and "ab".
func exercise(t *testing.T, blobs *queue.Blobs) {
	t.Helper()
	noise := make([]byte, 6<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	contents := map[string]string{"a": "one", "a/1": "two", "a/2/x é+%?#": "three", "ab": "", "big": string(noise), "bin/x": "four"}
	for name, content := range contents {
		must(t, blobs.Write(t.Context(), name, from(strings.NewReader(content))))
		if readBlob(t, blobs, name) != content {
			t.Errorf("%s came back changed", name)
		}
	}
	broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("broken")))
	refused(t, blobs.Write(t.Context(), "a", from(broken)), "broken")
	refused(t, blobs.Write(t.Context(), "../out", from(strings.NewReader(""))), "not a blob's name")
	_, err := blobs.Read(t.Context(), "../out")
	refused(t, err, "not a blob's name")
	refused(t, blobs.Delete(t.Context(), ""), "not a blob's name")
	for _, start := range []string{"a/", "bi", "never/there/", "never/there"} {
		must(t, blobs.Delete(t.Context(), start))
	}
	equal(t, []string{readBlob(t, blobs, "a"), readBlob(t, blobs, "a/1"), readBlob(t, blobs, "ab")}, []string{"one", "missing", ""})
}

func holdsWhatExerciseLeaves(t *testing.T, dir string) {
	t.Helper()
	left, err := fs.Glob(os.DirFS(dir), "*")
	must(t, err)
	equal(t, left, []string{"a.zst", "ab.zst"})
}

func TestBlobsInAFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	exercise(t, openBlobs(t, "file://"+dir))
	checkPrivate(t, dir)
	holdsWhatExerciseLeaves(t, dir)

	for address, words := range map[string]string{
		"gs://bucket": "must be a folder", "s3:///prefix": "must be a folder", "file://relative/folder": "must be a folder",
		"/no/scheme": "must be a folder", "file://" + dir + "/a.zst": "let Sluice write to the folder",
	} {
		_, err := queue.OpenBlobs(t.Context(), address, os.Getenv)
		refused(t, err, words)
	}
}

func TestBlobsInABucket(t *testing.T) {
	for _, name := range []string{"AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CA_BUNDLE"} {
		t.Setenv(name, "")
	}
	s3 := queuetest.StartS3(t)
	t.Setenv("AWS_ENDPOINT_URL_S3", s3.Endpoint)
	t.Setenv("AWS_ACCESS_KEY_ID", queuetest.S3Writer)
	t.Setenv("AWS_SECRET_ACCESS_KEY", queuetest.S3Secret+"\r\n")
	neighbour := openBlobs(t, "s3://blobs")
	must(t, neighbour.Write(t.Context(), "ours/nested-too/a/1", from(strings.NewReader("not yours"))))
	exercise(t, openBlobs(t, s3.URL("ours/nested/")))
	equal(t, readBlob(t, neighbour, "ours/nested-too/a/1"), "not yours")

	dir := t.TempDir()
	s3.Download("ours/nested", dir)
	holdsWhatExerciseLeaves(t, dir)
	equal(t, readBlob(t, openBlobs(t, "file://"+dir), "a"), "one")

	endpoint, err := url.Parse(s3.Endpoint)
	must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(endpoint))
	defer secure.Close()
	overTLS := "s3://blobs/ours/nested?region=us-east-1&endpoint=" + secure.URL
	equal(t, readBlob(t, openBlobs(t, overTLS+"&ca="+writePEM(t, "CERTIFICATE", secure.Certificate().Raw)), "a"), "one")

	for _, c := range []struct{ address, id, secret, words string }{
		{overTLS, queuetest.S3Writer, queuetest.S3Secret, "add ca="},
		{"s3://blobs", queuetest.S3Reader, queuetest.S3Secret, "let that key get, put, list and delete"},
		{"s3://blobs", queuetest.S3Writer, "hunter2", "correct AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY"},
		{"s3://blobs", "", "", "set AWS_ACCESS_KEY_ID"},
		{"s3://absent", queuetest.S3Reader, queuetest.S3Secret, "create the bucket absent"},
		{"s3://id:hunter2@blobs", "", "", "put that in AWS_ACCESS_KEY_ID"},
		{"s3://blobs?endpont=x", "", "", `unknown option "endpont"`},
		{"s3://blobs?endpoint=" + endpoint.Host, "", "", "like https://HOST:PORT"},
	} {
		t.Setenv("AWS_ACCESS_KEY_ID", c.id)
		t.Setenv("AWS_SECRET_ACCESS_KEY", c.secret)
		_, err := queue.OpenBlobs(t.Context(), c.address, os.Getenv)
		refused(t, err, c.words)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the secret is in: %v", err)
		}
	}

	t.Setenv("AWS_ACCESS_KEY_ID", queuetest.S3Writer)
	t.Setenv("AWS_SECRET_ACCESS_KEY", queuetest.S3Secret)
	s3.Kill()
	_, err = queue.OpenBlobs(t.Context(), "s3://blobs", os.Getenv)
	refused(t, err, "start the server at "+s3.Endpoint)
	_, err = neighbour.Read(t.Context(), "ours/nested/a")
	refused(t, err, "connection refused") // and not "missing"
}
