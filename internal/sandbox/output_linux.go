//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"strings"
)

// retainedBytes is the size of the output's head, which has the first error, and of its tail, which has the summary.
const retainedBytes = 16 << 10

// outputBuffer retains the head and the tail of a stream, and calls onOverflow once total exceeds limit.
type outputBuffer struct {
	head, tail   []byte
	total, limit int64
	onOverflow   func()
}

func (c *outputBuffer) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	if c.total > c.limit {
		c.onOverflow()
	}
	headBytes := min(retainedBytes-len(c.head), len(p))
	c.head = append(c.head, p[:headBytes]...)
	c.tail = append(c.tail, p[headBytes:]...)
	if extra := len(c.tail) - retainedBytes; extra > 0 {
		c.tail = c.tail[:copy(c.tail, c.tail[extra:])]
	}
	return len(p), nil
}

func (c *outputBuffer) droppedBytes() int64 { return c.total - int64(len(c.head)+len(c.tail)) }

func (c *outputBuffer) String() string {
	var marker string
	if c.droppedBytes() > 0 {
		marker = fmt.Sprintf("\n[%d bytes omitted]\n", c.droppedBytes())
	}
	text := string(c.head) + marker + string(c.tail)
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
