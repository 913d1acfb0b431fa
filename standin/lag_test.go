package standin_test

import (
	"testing"

	"sluice/standin"
)

func TestWhatIsNewTakesTheLagToShow(t *testing.T) {
	f := start(t, standin.Options{})
	head := f.propose("old", "main", "a.txt", "a\n").text("head.sha")
	f.must(f.SetFaults(standin.Faults{LagMs: 3_600_000}))
	f.commit("old", "old", "More", "a.txt", "b\n")
	f.commit("new", "main", "New", "b.txt", "b\n")
	f.push("writer", "old", "new")
	f.call("writer", "POST ~/issues/1/comments", object{"body": "Hello"}, 201)
	f.call("admin", "POST ~/pulls/1/reviews", object{"event": "COMMENT", "comments": []object{{"path": "a.txt", "line": 1, "body": "Here"}}}, 200)
	f.renewToken(nil)
	lists := []string{"~/issues/1/comments", "~/pulls/1/reviews", "~/pulls/1/comments", "~/activity?ref=new"}

	for _, list := range lists {
		f.get(list).has("#", "0")
	}
	f.get("~/git/ref/heads/old").has("object.sha", head)
	f.call("writer", "GET ~/git/ref/heads/new", nil, 404)
	f.call("writer", "POST ~/pulls", object{"title": "New", "head": "new", "base": "main"}, 422).has("errors.0.field", "head")
	for _, status := range []int{404, 403, 401} {
		f.call(app, "GET ~", nil, status)
	}
	f.refusesPush("403", app, "new:other")
	f.push("writer", "old:main")
	f.get("~/pulls/1").has("state", "open")

	f.must(f.SetFaults(standin.Faults{}))
	for _, list := range lists {
		f.get(list).has("#", "1")
	}
	f.call(app, "POST ~/pulls", object{"title": "New", "head": "new", "base": "main"}, 201)
}
