package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// writeArchive packs the files into a folder of the archive's own name, and returns that name with its suffix.
func (r release) writeArchive(t target, files []file) (string, error) {
	folder := fmt.Sprintf("kwhere_%s_%s_%s", r.version, t.os, t.arch)
	name, pack := folder+".tar.gz", r.tarball
	if t.os == "windows" {
		name, pack = folder+".zip", r.zipped
	}
	data, err := pack(folder, files)
	if err != nil {
		return "", err
	}
	return name, os.WriteFile(filepath.Join(r.out, name), data, 0o644)
}

func (r release) tarball(folder string, files []file) ([]byte, error) {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, f := range files {
		header := &tar.Header{Name: folder + "/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: r.date}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return gzipped(data.Bytes()), nil
}

func (r release) zipped(folder string, files []file) ([]byte, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range files {
		header := &zip.FileHeader{Name: folder + "/" + f.name, Method: zip.Deflate, Modified: r.date}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return data.Bytes(), err
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data) // a buffer takes every write
	_ = writer.Close()
	return packed.Bytes()
}

// writeChecksums writes the list that "sha256sum -c" reads, and prints the path of every file.
func (r release) writeChecksums(names []string) error {
	var list []byte
	for _, name := range names {
		path := filepath.Join(r.out, name)
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		list = fmt.Appendf(list, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(path)
	}
	path := filepath.Join(r.out, "SHA256SUMS")
	fmt.Println(path)
	return os.WriteFile(path, list, 0o644)
}
