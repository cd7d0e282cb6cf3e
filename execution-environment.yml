---
# An image for AWX: run `make dist`, then `ansible-builder build --tag plumb-ee`.
version: 3

images:
  base_image:
    name: redhat/ubi9:latest

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.14,<2.21
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: /tmp/plumb-vmware.tar.gz
        type: file

additional_build_files:
  - src: dist/plumb-vmware-*.tar.gz
    dest: collection

additional_build_steps:
  prepend_galaxy:
    - COPY _build/collection/plumb-vmware-*.tar.gz /tmp/plumb-vmware.tar.gz
