package workflow

// Image names an OCI image by its digest, so that it is the same whenever and wherever it is pulled. The tag that it was
// found by may stand before that, for people to read. Without one, tasks get the host's system.
type Image string
