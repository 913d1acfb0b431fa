package gh

// Approves reports whether the review is an approval that has not been dismissed.
func (r Review) Approves() bool { return r.State == "approved" }
