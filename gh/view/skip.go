package view

// DefuseSkipping keeps the orders to skip CI in a person's commit message from taking effect, and changes nothing else.
func DefuseSkipping(text string) string { return defuseSkipping(text) }
