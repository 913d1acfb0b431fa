package rig

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"

	"github.com/tidwall/gjson"
)

// PNG is a black image of that size.
func PNG(width, height int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes every write
	return encoded.Bytes()
}

// Attach uploads an image for a post, and returns its address.
func (p Person) Attach(data []byte) string {
	p.T.Helper()
	address := fmt.Sprintf("%s/api/uploads/user-attachments/assets?name=shot.png&content_type=image/png&repository_id=%d", p.w.GitHub.URL, p.w.GitHub.RepoID)
	request, reply := httptest.NewRequest(http.MethodPost, address, bytes.NewReader(data)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+p.Token())
	if p.w.GitHub.ServeHTTP(reply, request); reply.Code != http.StatusCreated {
		p.T.Fatalf("an upload as %s: %d %s", p.Login, reply.Code, reply.Body)
	}
	return gjson.Get(reply.Body.String(), "url").Str
}
