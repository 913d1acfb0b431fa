package lfs

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"

	"sluice/lists"
)

// Relay is an LFS server for the git-lfs in a sandbox, for downloads only. It passes each object
// through, so the task gets no signed address and needs no way to GitHub's storage.
type Relay struct {
	Client
	offered sync.Map // the upstream action, by OID
}

// ServeHTTP answers the paths that end in /objects/batch and /objects/OID.
func (relay *Relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	if r.Method == http.MethodPost && name == "batch" {
		relay.offer(w, r)
		return
	}
	upstream, offered := relay.offered.Load(name)
	if r.Method != http.MethodGet || !offered {
		fail(w, http.StatusNotFound, "Not found")
		return
	}
	content, err := upstream.(action).do(r.Context(), http.MethodGet, nil, 0)
	if err != nil {
		fail(w, http.StatusBadGateway, err.Error())
		return
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = io.Copy(w, content) // The client checks the hash.
}

func (relay *Relay) offer(w http.ResponseWriter, r *http.Request) {
	var request batch
	if err := json.NewDecoder(io.LimitReader(r.Body, maxReply)).Decode(&request); err != nil || len(request.Objects) > maxBatch {
		fail(w, http.StatusUnprocessableEntity, "Sluice: that is no batch of at most 100 objects")
		return
	}
	if request.Operation != download {
		fail(w, http.StatusForbidden, "Sluice: this remote is for downloads only")
		return
	}
	pointers := lists.Map(request.Objects, func(o object) Pointer { return o.Pointer })
	objects, err := relay.requestBatch(r.Context(), download, pointers)
	if err != nil {
		fail(w, http.StatusBadGateway, err.Error())
		return
	}
	here := "http://" + r.Host + strings.TrimSuffix(r.RequestURI, "batch")
	for n, o := range objects {
		objects[n].Actions, objects[n].Authenticated = nil, true
		if upstream, ok := o.Actions[download]; ok {
			relay.offered.Store(o.OID, upstream)
			objects[n].Actions = map[string]action{download: {Href: here + o.OID}}
		}
	}
	w.Header().Set("Content-Type", mediaType)
	_ = json.NewEncoder(w).Encode(batch{Objects: objects})
}

func fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(objectError{status, message})
}
