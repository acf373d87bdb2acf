package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// nfpm is run by version so that its many dependencies stay out of go.mod. Later ones need Go 1.27.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

const description = `Kafka explorer for the terminal
kwhere answers "where did my message go?": which partition, which batch,
which broker, which byte of which file, which consumer.`

// debConfig is nfpm's configuration. It is written as JSON, which is also YAML.
type debConfig struct {
	Name        string     `json:"name"`
	Arch        string     `json:"arch"`
	Version     string     `json:"version"`
	Section     string     `json:"section"`
	Maintainer  string     `json:"maintainer"`
	Description string     `json:"description"`
	Date        time.Time  `json:"mtime"`
	Contents    []debEntry `json:"contents"`
}

type debEntry struct {
	Source    string `json:"src"`
	Installed string `json:"dst"`
	Info      struct {
		Mode fs.FileMode `json:"mode"`
	} `json:"file_info"`
}

// writeDeb builds the Debian package by way of the folder work, and returns its name.
func (r release) writeDeb(ctx context.Context, t target, files []file, work string) (string, error) {
	config := debConfig{
		Name: "kwhere", Arch: t.arch, Version: r.version, Section: "utils", Description: description, Date: r.date,
		Maintainer: cmp.Or(os.Getenv("DEBEMAIL"), "kwhere"),
	}
	for i, f := range files {
		if f.installed == "" {
			continue
		}
		if strings.HasSuffix(f.installed, ".gz") {
			f.data = gzipped(f.data)
		}
		entry := debEntry{Source: filepath.Join(work, strconv.Itoa(i)), Installed: f.installed}
		entry.Info.Mode = f.mode
		if err := os.WriteFile(entry.Source, f.data, f.mode); err != nil {
			return "", err
		}
		config.Contents = append(config.Contents, entry)
	}
	text, err := json.Marshal(config)
	if err != nil {
		return "", err
	}
	configPath := filepath.Join(work, "nfpm.yaml")
	if err := os.WriteFile(configPath, text, 0o644); err != nil {
		return "", err
	}
	name := fmt.Sprintf("kwhere_%s_%s.deb", r.version, t.arch)
	return name, runGo(ctx, nil, "run", nfpm, "package", "--packager", "deb",
		"--config", configPath, "--target", filepath.Join(r.out, name))
}
