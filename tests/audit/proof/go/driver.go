// Checks Heartwood's signatures and proofs with Go's own transparency-log packages.
// It reads one JSON case a line, and answers each with "ok" or the error.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A case has a Row for an inclusion proof, or an Older checkpoint for a consistency proof.
type testCase struct {
	Key        string
	Checkpoint string
	Older      string
	Row        string
	Seq        int64
	Proof      []tlog.Hash
}

// tlog.ParseTree accepts only the Go checksum database's origin, so this splits the lines itself.
func openCheckpoint(key, signed string) (size int64, root tlog.Hash, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if err != nil {
		return
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) != 4 {
		return size, root, errors.New("a checkpoint has three lines")
	}
	if size, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return
	}
	root, err = tlog.ParseHash(lines[2])
	return
}

func check(c testCase) error {
	size, root, err := openCheckpoint(c.Key, c.Checkpoint)
	if err != nil {
		return err
	}
	if c.Row != "" {
		return tlog.CheckRecord(c.Proof, size, root, c.Seq, tlog.RecordHash([]byte(c.Row)))
	}
	if c.Older != "" {
		oldSize, oldRoot, err := openCheckpoint(c.Key, c.Older)
		if err != nil {
			return err
		}
		return tlog.CheckTree(c.Proof, size, root, oldSize, oldRoot)
	}
	return nil
}

func main() {
	input := json.NewDecoder(os.Stdin)
	for {
		var c testCase
		if err := input.Decode(&c); err == io.EOF {
			return
		} else if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		if err := check(c); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
