---
namespace: plumb
name: vmware
version: 0.1.0
readme: README.md
authors:
  - The plumb.vmware contributors
description: Manage vCenter, licensed ESXi and free ESXi with true dry runs and no unasked restarts
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - esxi
  - infrastructure
  - vmware
  - vsphere
# The Go source stays in: an install without binaries builds its own from it.
build_ignore:
  - ".*"
  - "*_test.go"
  - "*/testdata"
  - Makefile
  - build
  - cmd/plumb-docs
  - cmd/plumb-lab
  - dist
  - internal/lab
  - mypy.ini
  - ruff.toml
  - scripts
  - tests
