package agent

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"os"
	"path"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// filesFolder holds the prompts' files, under the agent's home. It is saved with the session, since a later turn may go
// back to a file that an earlier prompt named.
const filesFolder = ".sluice"

// File goes with a prompt. The agent finds it at its path, which is outside the checkout.
type File struct {
	Name      string
	Data      []byte
	ImageType string // such as image/png; such a file is also sent with the prompt, if the agent takes images
}

// Path is the file's path as the agent knows it.
func (f File) Path() string { return path.Join("~", filesFolder, f.Name) }

// makeFilesFolder must come before the agent starts, which is when its home is given to the sandbox's user.
func makeFilesFolder(home string) error {
	return inRoot(home, func(root *os.Root) error { return makeFolder(root, filesFolder) })
}

// saveFiles lets everybody read the files, since the agent may be another user than Sluice.
func saveFiles(home string, files []File) error {
	return inRoot(home, func(root *os.Root) (err error) {
		for _, file := range files {
			err = errors.Join(err, writeFile(root, path.Join(filesFolder, file.Name), 0o644, time.Time{}, bytes.NewReader(file.Data)))
		}
		return err
	})
}

func (r *run) imageBlocks(files []File) (blocks []acp.ContentBlock) {
	for _, file := range files {
		if r.takes(file) {
			blocks = append(blocks, acp.ImageBlock(base64.StdEncoding.EncodeToString(file.Data), file.ImageType))
		}
	}
	return blocks
}

// read gives a tool's result the same files and images as a prompt would have.
func (r *run) read(ctx context.Context, link string) ([]mcp.Content, error) {
	text, files, err := r.turn.Read(ctx, link)
	if err != nil {
		return nil, err
	}
	content := []mcp.Content{&mcp.TextContent{Text: text}}
	for _, file := range files {
		if r.takes(file) {
			content = append(content, &mcp.ImageContent{Data: file.Data, MIMEType: file.ImageType})
		}
	}
	return content, saveFiles(r.home, files)
}

func (r *run) takes(file File) bool {
	return file.ImageType != "" && r.capabilities.PromptCapabilities.Image
}
