package rig

import "cmp"

// Token is the person's token, for a request that the rig cannot make.
func (p Person) Token() string { return cmp.Or(p.token, p.w.GitHub.Tokens[p.Login]) }
