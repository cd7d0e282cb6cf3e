---
# Makes three VMs of a cloud image, on vCenter, a licensed host or a free host. Each boots once, set up by cloud-init.
# CLOUD_IMAGE is the path or the URL of an OVA, such as one of Ubuntu's *-server-cloudimg-amd64.ova.
# The server and the account come from VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD.
- name: Build a lab from a cloud image
  hosts: localhost
  gather_facts: false
  vars:
    image: "{{ lookup('ansible.builtin.env', 'CLOUD_IMAGE') | default('cloud.ova', true) }}"
    ssh_key: ssh-ed25519 AAAA... you@example.com
  tasks:
    - name: Import, size and boot each VM
      plumb.vmware.esxi_guest:
        name: "{{ item }}"
        ovf: "{{ image }}"
        datastore: datastore1
        state: poweredon
        hardware:
          num_cpus: 2
          memory_mb: 2048
        disk:
          - size_gb: 20
        networks:
          - name: VM Network
        cloud_init:
          userdata:
            ssh_authorized_keys: ["{{ ssh_key }}"]
            packages: [git]
        wait_for_ip_address: true
      loop: [lab1, lab2, lab3]
      register: lab

    - name: Show their addresses
      ansible.builtin.debug:
        msg: "{{ item.item }} is at {{ item.instance.ipv4 | default('an address that a dry run cannot know', true) }}"
      loop: "{{ lab.results }}"
      loop_control:
        label: "{{ item.item }}"
