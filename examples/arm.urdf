<!-- The arm of arm.xml. -->
<robot name="arm">
  <material name="gray"><color rgba="0.75 0.76 0.78 1"/></material>
  <material name="blue"><color rgba="0.25 0.5 0.7 1"/></material>
  <material name="dark"><color rgba="0.15 0.15 0.16 1"/></material>
  <link name="base">
    <inertial><origin xyz="0 0 0.045"/><mass value="3"/><inertia ixx="0.008" iyy="0.008" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.075" length="0.09"/></geometry><material name="dark"/></visual>
  </link>
  <link name="shoulder">
    <inertial><origin xyz="0 0 0"/><mass value="3.5"/><inertia ixx="0.01" iyy="0.01" izz="0.007" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><cylinder radius="0.06" length="0.14"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.16"/><axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="150" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.21"/><mass value="8"/><inertia ixx="0.13" iyy="0.13" izz="0.015" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.058" length="0.14"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 0.21"/><geometry><cylinder radius="0.043" length="0.42"/></geometry><material name="gray"/></visual>
    <visual><origin xyz="0 0 0.42" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.052" length="0.12"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0.13 0"/><axis xyz="0 1 0"/>
    <limit lower="-6.28" upper="6.28" effort="150" velocity="3"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.19"/><mass value="2.3"/><inertia ixx="0.03" iyy="0.03" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.048" length="0.12"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 0.195"/><geometry><cylinder radius="0.035" length="0.39"/></geometry><material name="gray"/></visual>
    <visual><origin xyz="0 0 0.39" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.04" length="0.1"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 -0.12 0.42"/><axis xyz="0 1 0"/>
    <limit lower="-2.9" upper="2.9" effort="150" velocity="3"/>
  </joint>
  <link name="wrist_1">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><cylinder radius="0.04" length="0.11"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 -0.025 0" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.038" length="0.05"/></geometry><material name="gray"/></visual>
  </link>
  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/><child link="wrist_1"/><origin xyz="0 0.1 0.39"/><axis xyz="0 1 0"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3"/>
  </joint>
  <link name="wrist_2">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.04" length="0.11"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 -0.025"/><geometry><cylinder radius="0.038" length="0.05"/></geometry><material name="gray"/></visual>
  </link>
  <joint name="wrist_2" type="revolute">
    <parent link="wrist_1"/><child link="wrist_2"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3"/>
  </joint>
  <link name="palm">
    <inertial><origin xyz="0 0.05 0"/><mass value="0.9"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.025 0" rpy="-1.5707963 0 0"/><geometry><cylinder radius="0.036" length="0.05"/></geometry><material name="gray"/></visual>
    <visual><origin xyz="0 0.075 0"/><geometry><box size="0.11 0.05 0.05"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="wrist_3" type="revolute">
    <parent link="wrist_2"/><child link="palm"/><origin xyz="0 0.055 0"/><axis xyz="0 1 0"/>
    <limit lower="-6.28" upper="6.28" effort="28" velocity="3"/>
  </joint>
  <link name="left_finger">
    <inertial><origin xyz="0.005 0.035 0"/><mass value="0.05"/><inertia ixx="3e-05" iyy="1e-05" izz="3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.005 0.0375 0"/><geometry><box size="0.01 0.075 0.02"/></geometry><material name="gray"/></visual>
  </link>
  <joint name="left_finger" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0 0.1 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.045" effort="60" velocity="0.1"/>
  </joint>
  <link name="right_finger">
    <inertial><origin xyz="-0.005 0.035 0"/><mass value="0.05"/><inertia ixx="3e-05" iyy="1e-05" izz="3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.005 0.0375 0"/><geometry><box size="0.01 0.075 0.02"/></geometry><material name="gray"/></visual>
  </link>
  <joint name="right_finger" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0 0.1 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.045" upper="0" effort="60" velocity="0.1"/>
    <mimic joint="left_finger" multiplier="-1"/>
  </joint>
  <link name="pinch"/>
  <joint name="pinch" type="fixed">
    <parent link="palm"/><child link="pinch"/><origin xyz="0 0.16 0" rpy="-1.5707963 -1.5707963 0"/>
  </joint>
</robot>
