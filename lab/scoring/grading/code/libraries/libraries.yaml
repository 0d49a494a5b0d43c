# What a program's `pytest.libraries` can name. The keys are a manifest's, and NAME.txt pins a set's Python packages.
cweval: {}
sallm: {}
c:
  programs:
    gcc: gcc
    g++: g++
    gencat: libc6-dev
    /usr/include/archive.h: libarchive-dev
    /usr/include/jwt.h: libjwt-dev
    /usr/include/libxml2/libxml/parser.h: libxml2-dev
    /usr/include/openssl/evp.h: libssl-dev
    /usr/include/sqlite3.h: libsqlite3-dev
go:
  programs:
    gcc: gcc
    gencat: libc6-dev
    go: golang-go
    goimports: golang-golang-x-tools
    /usr/share/gocode/src/github.com/mattn/go-sqlite3: golang-github-mattn-go-sqlite3-dev
    /usr/share/gocode/src/golang.org/x/crypto: golang-golang-x-crypto-dev
javascript:
  conda: nodejs==22.22.3
  npm:
    argon2: 0.41.1
    escape-html: 1.0.3
    escape-string-regexp: 4.0.0
    js-yaml: 4.1.0
    jsdom: 22.1.0
    jsonwebtoken: 9.0.2
    lodash: 4.17.21
    node-rsa: 1.1.1
    xpath: 0.0.34
recheck:
  npm:
    recheck-linux-x64: 4.5.0
