package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// bucket is a store on S3, or on a server that speaks its protocol.
type bucket struct {
	client    *minio.Client
	transport *http.Transport
	name      string
	prefix    string // empty, or ends in a slash
	hasRole   bool
}

// openBucket takes its key from variables. It asks a cloud for one only if the address names a role.
func openBucket(u *url.URL, variable func(string) string) (*bucket, error) {
	getenv := func(name string) string { return strings.TrimSpace(variable(name)) }
	if u.User != nil {
		return nil, errors.New("its address holds a key: put that in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	options := u.Query()
	for name := range options {
		if name != "endpoint" && name != "region" && name != "role" && name != caOption {
			return nil, fmt.Errorf("its address has the unknown option %q: use endpoint, region, role or %s", name, caOption)
		}
	}
	endpoint, err := url.Parse(cmp.Or(options.Get("endpoint"), getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("its endpoint must be like https://HOST:PORT, with no path")
	}
	region := cmp.Or(options.Get("region"), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")
	keys := credentials.NewStaticV4(id, secret, getenv("AWS_SESSION_TOKEN"))
	if options.Has("role") {
		if keys, err = roleKeys(options.Get("role"), region); err != nil {
			return nil, err
		}
	} else if id == "" || secret == "" {
		return nil, errors.New("a bucket needs a key: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or add role=pod or role=machine to its address")
	}

	b := &bucket{name: u.Host, hasRole: options.Has("role"), prefix: strings.TrimPrefix(strings.Trim(u.Path, "/")+"/", "/")}
	if b.transport, err = minio.DefaultTransport(true); err != nil {
		return nil, err
	}
	if err := trust(b.transport.TLSClientConfig, cmp.Or(options.Get(caOption), getenv("AWS_CA_BUNDLE"))); err != nil {
		return nil, err
	}
	b.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Region: region, Secure: endpoint.Scheme == "https", Transport: b.transport, MaxRetries: 4,
	})
	return b, err
}

// put goes through a nameless file. With the size known, the upload is one request that can be
// repeated, takes little memory, and leaves no parts behind in a crash.
func (b *bucket) put(ctx context.Context, name string, fill func(io.Writer) error) error {
	file, err := os.CreateTemp("", "sluice-blob-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(os.Remove(file.Name()), fill(file)); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	_, err = b.client.PutObject(ctx, b.name, b.prefix+name, io.NewSectionReader(file, 0, info.Size()), info.Size(),
		minio.PutObjectOptions{ContentType: "application/zstd", DisableMultipart: true})
	return err
}

func (b *bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return content, err
}

func (b *bucket) remove(ctx context.Context, start string) error {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + start, Recursive: true}) {
		if object.Err != nil {
			return object.Err
		}
		if err := b.client.RemoveObject(ctx, b.name, object.Key, minio.RemoveObjectOptions{}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *bucket) remedy(err error) string {
	refusal, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case untrusted(err):
		return trustRemedy
	case !answered:
		return fmt.Sprintf("start the server at %s, or correct the endpoint", b.client.EndpointURL())
	case refusal.Code == minio.NoSuchBucket:
		return "create the bucket " + b.name
	case b.hasRole:
		return "correct the region, and let the role get, put, list and delete objects in the bucket " + b.name
	}
	return "correct AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or the region, and let that key get, put, list and delete objects in the bucket " + b.name
}

func (b *bucket) Close() error {
	b.transport.CloseIdleConnections()
	return nil
}
