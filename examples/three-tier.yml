---
# A database, an application server and a web server in one vApp, on a VLAN of their own.
# The server and the account come from VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD.
- name: Build a three-tier vApp
  hosts: localhost
  gather_facts: false
  vars:
    tiers:
      - {name: shop-db, memory_mb: 4096}
      - {name: shop-app, memory_mb: 2048}
      - {name: shop-web, memory_mb: 1024}
  tasks:
    - name: Give it a VLAN
      plumb.vmware.vsphere_portgroup:
        portgroup_name: shop-net
        switch_name: DVS0
        vlan_id: 120

    - name: Give it a folder
      plumb.vmware.vsphere_folder:
        path: apps/shop
        permissions:
          - group: LAB\devs
            role: ReadOnly

    - name: Make the vApp
      plumb.vmware.vsphere_vapp:
        name: shop
        folder: apps/shop
        description: The web shop
        cpu_shares: high

    - name: Clone each tier into it
      plumb.vmware.esxi_guest:
        name: "{{ item.name }}"
        template: golden
        resource_pool: shop
        hardware:
          memory_mb: "{{ item.memory_mb }}"
        networks:
          - name: shop-net
      loop: "{{ tiers }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Start the tiers from the database up
      plumb.vmware.vsphere_vapp:
        name: shop
        folder: apps/shop
        state: poweredon
        members:
          - {name: shop-db, start_order: 1, start_delay: 120, wait_for_guest: true, stop_action: guestShutdown}
          - {name: shop-app, start_order: 2, start_delay: 30, stop_action: guestShutdown}
          - {name: shop-web, start_order: 3, start_delay: 0, stop_action: guestShutdown}
