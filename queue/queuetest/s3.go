package queuetest

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The ids of the keys that an S3 knows, and the secret of both.
const (
	S3Writer = "writer"
	S3Reader = "reader"
	S3Secret = "a-secret-for-tests"
)

// S3 is a SeaweedFS server on loopback, with an empty bucket called "blobs".
type S3 struct {
	*process
	// Endpoint is its address, as http://HOST:PORT.
	Endpoint string
	client   *minio.Client
}

// StartS3 runs a server until the test ends. That takes about three seconds, so share it.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s, ports := &S3{process: newProcess(t)}, Ports(t, 8)
	must(t, os.WriteFile(filepath.Join(s.Dir, "keys.json"), fmt.Appendf(nil, `{"identities": [
		{"name": %[1]q, "credentials": [{"accessKey": %[1]q, "secretKey": %[3]q}], "actions": ["Admin", "Read", "Write", "List"]},
		{"name": %[2]q, "credentials": [{"accessKey": %[2]q, "secretKey": %[3]q}], "actions": ["Read", "List"]}
	]}`, S3Writer, S3Reader, S3Secret), 0o600))
	// By default it would listen on the machine's outer address.
	args := []string{
		"-logtostderr", "server", "-dir=" + s.Dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=" + s.Dir + "/filer.sock",
		"-s3", "-s3.config=keys.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=" + s.Dir + "/s3.sock",
	}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	s.start(weed(), args...)
	address := "127.0.0.1:" + ports[0]
	s.awaitListening("tcp", address)

	var err error
	s.Endpoint = "http://" + address
	s.client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(S3Writer, S3Secret, ""), Region: "us-east-1"})
	must(t, err)
	s.await(func() error { return s.client.MakeBucket(t.Context(), "blobs", minio.MakeBucketOptions{}) })
	return s
}

// weed is the program that make tools installed, or else the one on the PATH.
func weed() string {
	_, here, _, _ := runtime.Caller(0)
	installed, _ := exec.LookPath(filepath.Join(here, "../../../.tools/bin/weed"))
	return cmp.Or(installed, "weed")
}

// URL is the address of a blob store under a prefix of the bucket.
func (s *S3) URL(prefix string) string { return "s3://blobs/" + prefix + "?endpoint=" + s.Endpoint }

// Env gives a process the blob store under a prefix of the bucket.
func (s *S3) Env(prefix string) []string {
	return []string{"SLUICE_BLOB_URL=" + s.URL(prefix), "AWS_ACCESS_KEY_ID=" + S3Writer, "AWS_SECRET_ACCESS_KEY=" + S3Secret}
}

// Download copies all under a prefix into a folder, as an S3 client's sync command does.
func (s *S3) Download(prefix, dir string) {
	s.t.Helper()
	for object := range s.client.ListObjectsIter(s.t.Context(), "blobs", minio.ListObjectsOptions{Prefix: prefix + "/", Recursive: true}) {
		must(s.t, object.Err)
		must(s.t, s.client.FGetObject(s.t.Context(), "blobs", object.Key, filepath.Join(dir, object.Key[len(prefix):]), minio.GetObjectOptions{}))
	}
}

// Upload is the reverse of Download.
func (s *S3) Upload(dir, prefix string) {
	s.t.Helper()
	must(s.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = s.client.FPutObject(s.t.Context(), "blobs", prefix+"/"+name, filepath.Join(dir, name), minio.PutObjectOptions{})
		}
		return err
	}))
}
