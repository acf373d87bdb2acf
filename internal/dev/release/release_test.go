package main

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestTargets(t *testing.T) {
	for list, want := range map[string]string{
		"linux/arm64":                       "[linux/arm64]",
		"windows/amd64,darwin,darwin/amd64": "[darwin/amd64 darwin/arm64 windows/amd64]",
		"":                                  fmt.Sprint(allTargets),
	} {
		if got, err := parseTargets(list); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gives %v, %v; want %s", list, got, err, want)
		}
	}
	if _, err := parseTargets("linux,mac"); err == nil || !strings.Contains(err.Error(), "darwin/arm64") {
		t.Errorf("an unknown target gives %v", err)
	}
}

func TestWindowsGetsAZip(t *testing.T) {
	r := release{version: "1.2.3", out: t.TempDir()}
	name, err := r.writeArchive(target{"windows", "arm64"}, []file{{name: "kwhere.exe", mode: 0o755, data: []byte("MZ")}})
	if err != nil || name != "kwhere_1.2.3_windows_arm64.zip" {
		t.Fatal(name, err)
	}
	archive, err := zip.OpenReader(filepath.Join(r.out, name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	if data, err := fs.ReadFile(archive, "kwhere_1.2.3_windows_arm64/kwhere.exe"); err != nil || string(data) != "MZ" {
		t.Errorf("the archive holds %q, %v", data, err)
	}
}
