package backtest

import "fmt"

// maxRetainedBytes limits what ReplayTape keeps in memory for all its runs together, so that it fits in 1 GB.
const maxRetainedBytes = 400 << 20

// Upper estimates of the heap bytes that each item takes besides its strings.
const (
	lineOverheadBytes    = 1024
	outcomeOverheadBytes = 320
	tagOverheadBytes     = 48
	// openPromptBytes and openPromptModelBytes are per run: the prompt's features and quote, and its plans for each model.
	openPromptBytes      = 2048
	openPromptModelBytes = 256
	attemptBytes         = 576
)

var errTooLarge = fmt.Errorf("the open prompts and the attempts of this tape exceed the limit of %d MB in memory: "+
	"split the tape, give its prompts a takenAt, or compare fewer runs", maxRetainedBytes>>20)

// estimateBytes returns the memory that the line takes while it is open.
func (l *Line) estimateBytes() int {
	size := lineOverheadBytes + len(l.ID) + len(l.Category) + len(l.Requester) + len(l.Text)
	for _, tag := range l.Tags {
		size += tagOverheadBytes + len(tag)
	}
	for model := range l.Outcomes {
		size += outcomeOverheadBytes + len(model)
	}
	return size
}

// estimateRetainedBytes returns the memory that the replays hold. They share the lines, so each open line counts once.
func estimateRetainedBytes(replays []*Replay, lines *lineCounter) int {
	size := lines.totalBytes
	for _, r := range replays {
		size += len(r.listings)*(openPromptBytes+openPromptModelBytes*len(r.state.Limits.Models)) + r.resultBytes
	}
	return size
}

// lineCounter sums the sizes of the lines that at least one replay refers to.
type lineCounter struct {
	references map[*Line]int
	totalBytes int
}

func (c *lineCounter) retain(line *Line) {
	c.references[line]++
	if c.references[line] == 1 {
		c.totalBytes += line.estimateBytes()
	}
}

func (c *lineCounter) release(line *Line) {
	c.references[line]--
	if c.references[line] == 0 {
		c.totalBytes -= line.estimateBytes()
		delete(c.references, line)
	}
}
