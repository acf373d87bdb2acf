package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"

	"kwhere/internal/text/lazyregexp"
)

// pemBlock also matches a block on one line, which is what continuation lines make of it.
var (
	pemBlock  = lazyregexp.New(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	pemCipher = lazyregexp.New(`Proc-Type:4,ENCRYPTEDDEK-Info:((?:AES-\d+-CBC,[[:xdigit:]]{32})|(?:[A-Z0-9-]+,[[:xdigit:]]{16}))`)
	pemFiller = lazyregexp.New(`\s|\\[nr]`)
)

// IsPEM reports whether data has the start of a PEM block.
func IsPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

func openPEM(data []byte, passwords Passwords, withKeys bool) (contents, error) {
	blocks := pemBlock.FindAllStringSubmatch(string(data), -1)
	if len(blocks) != bytes.Count(data, []byte("-----BEGIN ")) {
		return contents{}, errors.New(`a PEM block has no END line; in a properties file, each of its lines but the last must end with \`)
	}
	var found contents
	for _, match := range blocks {
		block, err := decodeBlock(match[1], match[2])
		switch {
		case err != nil:
			return contents{}, err
		case strings.HasSuffix(block.Type, "CERTIFICATE"):
			found.add(block.Bytes)
		case strings.HasSuffix(block.Type, "PRIVATE KEY") && withKeys:
			key, err := openKey(block, cmp.Or(passwords.Key, passwords.Store))
			if err != nil {
				return contents{}, err
			}
			found.keys = append(found.keys, key)
		}
	}
	return found, nil
}

func decodeBlock(kind, body string) (block *pem.Block, err error) {
	block, body = &pem.Block{Type: kind}, pemFiller.ReplaceAllString(body, "")
	if cipher := pemCipher.FindStringSubmatch(body); cipher != nil {
		block.Headers = map[string]string{"DEK-Info": cipher[1]}
		body = strings.Replace(body, cipher[0], "", 1)
	}
	block.Bytes, err = base64.StdEncoding.DecodeString(body)
	if err != nil {
		return nil, errors.New("a PEM block is damaged: it is not base64")
	}
	return block, nil
}

func openKey(block *pem.Block, password string) (crypto.PrivateKey, error) {
	var der []byte
	var err error
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY":
		der, err = decryptPKCS8(block.Bytes, password)
		if err != nil {
			return nil, err
		}
	case block.Headers != nil:
		der, err = x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // weak, but people are handed such keys
	default:
		return parseKey(block.Bytes)
	}
	// Neither kind has a checksum, so a wrong password may only show as nonsense.
	key, parseErr := parseKey(der)
	if err != nil || parseErr != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}
