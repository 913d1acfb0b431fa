// Bare is the limit of the intake: the least that a Go server must do to check a webhook's signature
// and have Redis sync something of it before the answer. It reads no JSON and drops no repeats.
//
// Usage: bare ADDRESS SECRET REDIS_URL
package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/redis/go-redis/v9"
)

const kept = 700 // bytes, about the size of one of Sluice's events

type post struct {
	body   []byte
	stored chan error
}

func main() {
	options, err := redis.ParseURL(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	posts, secret := make(chan post, 256), []byte(os.Args[2])
	go store(redis.NewClient(options), posts)
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)
		body.Reset()
		_, _ = body.ReadFrom(r.Body) // Part of a body fails the signature.
		mac := hmac.New(sha256.New, secret)
		mac.Write(body.Bytes())
		if !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), hex.AppendEncode([]byte("sha256="), mac.Sum(nil))) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		stored := make(chan error, 1)
		posts <- post{body.Bytes()[:min(kept, body.Len())], stored}
		if <-stored != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})))
}

// store writes all that has gathered with one command.
func store(client *redis.Client, posts chan post) {
	for first := range posts {
		batch, bodies := []post{first}, []any{first.body}
		for range len(posts) {
			next := <-posts
			batch, bodies = append(batch, next), append(bodies, next.body)
		}
		err := client.RPush(context.Background(), "bodies", bodies...).Err()
		for _, p := range batch {
			p.stored <- err
		}
	}
}
