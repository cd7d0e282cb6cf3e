---
# Clones a template and powers the clone on, and makes a blank VM beside it.
# The server and the account come from VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD.
- name: Build two VMs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Clone a web server and power it on
      plumb.vmware.esxi_guest:
        name: web01
        template: golden
        state: poweredon
        annotation: Managed by Ansible
        hardware:
          num_cpus: 2
          memory_mb: 4096
        wait_for_ip_address: true
      register: web

    - name: Show its address
      ansible.builtin.debug:
        msg: "web01 is at {{ web.instance.ipv4 | default('an address that a dry run cannot know', true) }}"

    - name: Make a blank VM
      plumb.vmware.esxi_guest:
        name: scratch01
        guest_id: debian12_64Guest
        datastore: datastore1
        hardware:
          num_cpus: 1
          memory_mb: 1024
        disk:
          - size_gb: 16
            type: thin
        networks:
          - name: VM Network
