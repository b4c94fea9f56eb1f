//go:build !unix

package console

func isInForeground(int) bool { return true }
