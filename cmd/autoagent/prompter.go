package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/autoagent/autoagent/config"
)

// prompter writes questions to stderr and reads the answers from stdin. A read returns when its context is canceled.
type prompter struct {
	app    *app
	reader *bufio.Reader
}

func (a *app) newPrompter() prompter {
	return prompter{a, bufio.NewReader(io.LimitReader(a.stdin, config.MaxFileBytes))}
}

func (p prompter) readAnswer(ctx context.Context, question string, read func() (string, error)) (string, error) {
	_, _ = fmt.Fprint(p.app.stderr, question+" ")
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted")
	case err := <-done:
		answer = strings.TrimSpace(answer)
		if answer != "" {
			return answer, nil
		}
		return "", err
	}
}

// readLine returns one trimmed line, or io.EOF at the end of the input.
func (p prompter) readLine(ctx context.Context, question string) (string, error) {
	return p.readAnswer(ctx, question, func() (string, error) { return p.reader.ReadString('\n') })
}

// askConfirmation reports whether the answer is "y" or "yes".
func (p prompter) askConfirmation(ctx context.Context, question string) bool {
	answer, _ := p.readLine(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// readHidden is readLine with the terminal's echo disabled.
func (p prompter) readHidden(ctx context.Context, question string) (string, error) {
	file, ok := p.app.stdin.(*os.File)
	if !ok || !isTerminal(file) {
		defer p.app.printStderr("")
		return p.readLine(ctx, question)
	}
	state, err := term.GetState(int(file.Fd()))
	if err != nil {
		return "", fmt.Errorf("read terminal state: %w", err)
	}
	defer func() {
		_ = term.Restore(int(file.Fd()), state) // ReadPassword does not restore the echo if ctx is canceled
		p.app.printStderr("")
	}()
	return p.readAnswer(ctx, question, func() (string, error) {
		password, err := term.ReadPassword(int(file.Fd()))
		return string(password), err
	})
}
