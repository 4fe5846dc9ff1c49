<!--
  A Rainbow Robotics RB-Y1 (mecanum base, v1.2). Lengths, limits and inertias are the maker's; servos and camera mounts
  are ours. The looks (group 2), colliders (group 3) and the outline that keeps clear of furniture (group 4) are
  primitives. Three planar joints stand in for the wheels. A hand's outline covers its fingers when they are open.
-->
<mujoco model="rby1">
  <compiler angle="radian"/>

  <default>
    <geom contype="0" conaffinity="0" group="2" mass="0"/>
    <default class="shell"><geom type="cylinder" rgba="0.93 0.93 0.94 1"/></default>
    <default class="dark"><geom type="cylinder" rgba="0.09 0.09 0.1 1"/></default>
    <default class="metal"><geom type="cylinder" rgba="0.27 0.27 0.28 1"/></default>
    <default class="collider"><geom group="3"/></default>
    <default class="outline"><geom type="sphere" group="4"/></default>
    <!--
      Each servo lags by kv / kp = 0.06 s. Stiffer arms would tear the fingers off a handle at each small error. Inertia,
      armature included, is at least kv times a 4 ms step, or it would chatter at the force limit.
    -->
    <default class="drive">
      <joint type="slide" range="-4 4"/>
      <position kp="400000" kv="22000" forcerange="-3000 3000" inheritrange="1"/>
    </default>
    <default class="turn">
      <joint range="-6.283185 6.283185" armature="5"/>
      <position kp="50000" kv="3000" forcerange="-600 600" inheritrange="1"/>
    </default>
    <default class="torso">
      <joint armature="60"/>
      <position kp="250000" kv="15000" forcerange="-4000 4000" inheritrange="1"/>
    </default>
    <default class="arm">
      <joint armature="0.4"/>
      <position kp="1500" kv="90" forcerange="-120 120" inheritrange="1"/>
    </default>
    <default class="wrist">
      <joint armature="0.08"/>
      <position kp="200" kv="12" forcerange="-30 30" inheritrange="1"/>
    </default>
    <default class="head">
      <joint armature="0.15"/>
      <position kp="500" kv="30" forcerange="-15 15" inheritrange="1"/>
    </default>
    <!-- 80 N against this damping closes the 100 mm gap at 280 mm/s. -->
    <default class="finger">
      <joint type="slide" axis="0 -1 0" range="0 0.05" armature="3" damping="570"/>
      <position kp="20000" forcerange="-80 80" inheritrange="1"/>
    </default>
  </default>

  <worldbody>
    <body name="root">
      <body name="base">
        <inertial mass="70.257" pos="-0.05296 -0.00122 0.12657" fullinertia="2.0329 3.6906 5.0275 0.0245 0.2163 -0.0057"/>
        <joint name="base_x" class="drive" axis="1 0 0"/>
        <joint name="base_y" class="drive" axis="0 1 0"/>
        <joint name="base_yaw" class="turn"/>
        <geom class="dark" type="box" pos="-0.002 0 0.11" size="0.348 0.25 0.085"/>
        <geom class="dark" type="box" pos="-0.002 0 0.1105" size="0.298 0.3 0.085"/>
        <geom class="dark" fromto="0.296 0.25 0.025 0.296 0.25 0.196" size="0.05"/>
        <geom class="dark" fromto="0.296 -0.25 0.025 0.296 -0.25 0.196" size="0.05"/>
        <geom class="dark" fromto="-0.3 0.25 0.025 -0.3 0.25 0.196" size="0.05"/>
        <geom class="dark" fromto="-0.3 -0.25 0.025 -0.3 -0.25 0.196" size="0.05"/>
        <geom class="metal" fromto="0.243 0.2 0.076 0.243 0.29 0.076" size="0.075"/>
        <geom class="metal" fromto="0.243 -0.2 0.076 0.243 -0.29 0.076" size="0.075"/>
        <geom class="metal" fromto="-0.247 0.2 0.076 -0.247 0.29 0.076" size="0.075"/>
        <geom class="metal" fromto="-0.247 -0.2 0.076 -0.247 -0.29 0.076" size="0.075"/>
        <geom class="dark" fromto="-0.24 0 0.19 -0.24 0 0.27" size="0.09"/>
        <geom class="dark" fromto="-0.325 0 0.2965 -0.15 0 0.2965" size="0.076"/>
        <geom name="base" class="collider" type="box" pos="-0.002 0 0.108" size="0.345 0.297 0.088"/>
        <geom class="outline" pos="0.254 0.211 0.108" size="0.144"/>
        <geom class="outline" pos="0.219 0.063 0.109" size="0.153"/>
        <geom class="outline" pos="0.219 -0.063 0.109" size="0.153"/>
        <geom class="outline" pos="0.254 -0.211 0.108" size="0.144"/>
        <geom class="outline" pos="0.081 -0.149 0.108" size="0.179"/>
        <geom class="outline" pos="-0.078 -0.152 0.106" size="0.176"/>
        <geom class="outline" pos="-0.255 -0.209 0.108" size="0.147"/>
        <geom class="outline" pos="-0.219 -0.061 0.107" size="0.157"/>
        <geom class="outline" pos="-0.219 0.061 0.107" size="0.157"/>
        <geom class="outline" pos="-0.255 0.209 0.108" size="0.147"/>
        <geom class="outline" pos="-0.078 0.152 0.106" size="0.176"/>
        <geom class="outline" pos="0.081 0.149 0.108" size="0.179"/>
        <geom class="outline" pos="-0.026 0 0.212" size="0.185"/>
        <geom class="outline" pos="-0.215 0 0.305" size="0.124"/>
        <body name="torso_0" pos="0 0 0.2965">
          <inertial mass="2.2428" pos="-0.08848 0.00021 0" diaginertia="0.018925 0.014337 0.009852" quat="0.4438 0.5505 -0.4438 0.5505"/>
          <joint name="torso_0" class="torso" axis="1 0 0" range="-0.261799 0.261799"/>
          <geom class="shell" type="box" pos="-0.115 0 0" size="0.035 0.085 0.06"/>
          <geom class="shell" type="box" pos="-0.06 0.09 0" size="0.06 0.01 0.05"/>
          <geom class="shell" type="box" pos="-0.06 -0.09 0" size="0.06 0.01 0.05"/>
          <geom class="shell" fromto="0 -0.101 0 0 0.101 0" size="0.055"/>
          <body name="torso_1">
            <inertial mass="9.7216" pos="0.00729 -0.01729 0.06911" diaginertia="0.149421 0.139376 0.027506" quat="0.9978 -0.0454 0.0382 -0.0306"/>
            <joint name="torso_1" class="torso" axis="0 1 0" range="-0.523599 1.5708"/>
            <geom class="dark" fromto="0 -0.08 0 0 0.08 0" size="0.068"/>
            <geom class="shell" fromto="0 -0.052 0 0 0.052 0" size="0.072"/>
            <geom class="shell" type="box" pos="0.016 0 0.095" size="0.052 0.052 0.095" euler="0 0.15 0"/>
            <geom class="shell" type="box" pos="0.03 0 0.215" size="0.048 0.09 0.04"/>
            <geom class="shell" type="box" pos="0.015 0.09 0.285" size="0.046 0.01 0.07" euler="0 -0.22 0"/>
            <geom class="shell" type="box" pos="0.015 -0.09 0.285" size="0.046 0.01 0.07" euler="0 -0.22 0"/>
            <geom class="shell" fromto="0 0.079 0.35 0 0.101 0.35" size="0.05"/>
            <geom class="shell" fromto="0 -0.079 0.35 0 -0.101 0.35" size="0.05"/>
            <geom name="shin" class="collider" type="capsule" fromto="0.005 0 0.01 0.015 0 0.32" size="0.08"/>
            <geom class="outline" pos="0.003 0 0.02" size="0.106"/>
            <geom class="outline" pos="0.016 0 0.192" size="0.111"/>
            <geom class="outline" pos="0.009 0 0.32" size="0.119"/>
            <body name="torso_2" pos="0 0 0.35">
              <inertial mass="9.2169" pos="0.00654 -0.0177 0.05637" diaginertia="0.12242 0.116748 0.029292" quat="0.9969 -0.0525 0.0433 -0.0401"/>
              <joint name="torso_2" class="torso" axis="0 1 0" range="-2.61799 1.5708"/>
              <geom class="dark" fromto="0 -0.08 0 0 0.08 0" size="0.068"/>
              <geom class="shell" fromto="0 -0.052 0 0 0.052 0" size="0.072"/>
              <geom class="shell" type="box" pos="0.016 0 0.095" size="0.052 0.052 0.095" euler="0 0.15 0"/>
              <geom class="shell" type="box" pos="0.03 0 0.215" size="0.048 0.078 0.04"/>
              <geom class="shell" type="box" pos="0.015 0.078 0.285" size="0.046 0.01 0.07" euler="0 -0.22 0"/>
              <geom class="shell" type="box" pos="0.015 -0.078 0.285" size="0.046 0.01 0.07" euler="0 -0.22 0"/>
              <geom class="shell" fromto="0 0.067 0.35 0 0.089 0.35" size="0.05"/>
              <geom class="shell" fromto="0 -0.067 0.35 0 -0.089 0.35" size="0.05"/>
              <geom name="thigh" class="collider" type="capsule" fromto="0.005 0 0.01 0.015 0 0.32" size="0.08"/>
              <geom class="outline" pos="0.005 0 0.024" size="0.109"/>
              <geom class="outline" pos="0.017 0 0.192" size="0.104"/>
              <geom class="outline" pos="0.011 0 0.316" size="0.109"/>
              <body name="torso_3" pos="0 0 0.35">
                <inertial mass="4.1868" pos="-0.00574 -0.01726 0.00006" diaginertia="0.009556 0.009466 0.008326" quat="0.0914 0.6823 -0.1884 0.7005"/>
                <joint name="torso_3" class="torso" axis="0 1 0" range="-0.785398 1.5708"/>
                <geom class="dark" fromto="0 -0.068 0 0 0.068 0" size="0.059"/>
                <body name="torso_4">
                  <inertial mass="4.4557" pos="-0.09097 0.00005 0.02602" diaginertia="0.025557 0.025508 0.009429" quat="-0.0536 0.4399 -0.027 0.896"/>
                  <joint name="torso_4" class="torso" axis="1 0 0" range="-0.523599 0.523599"/>
                  <geom class="dark" fromto="-0.206 0 0 -0.07 0 0" size="0.058"/>
                  <geom class="dark" type="box" pos="-0.035 0 0.088" size="0.1 0.062 0.03"/>
                  <geom class="dark" type="box" pos="-0.105 0 0.035" size="0.035 0.062 0.04"/>
                  <geom name="hip" class="collider" type="capsule" fromto="-0.145 0 0.01 0 0 0.02" size="0.065"/>
                  <geom class="outline" pos="-0.016 0 0.043" size="0.12"/>
                  <geom class="outline" pos="-0.138 0 0.011" size="0.087"/>
                  <body name="torso_5" pos="0 0 0.309427">
                    <inertial mass="14.7328" pos="-0.0342 0.00073 -0.02659" diaginertia="0.252834 0.231302 0.175344" quat="0.9765 -0.0118 -0.2126 0.0336"/>
                    <joint name="torso_5" class="torso" axis="0 0 1" range="-1.5708 1.5708"/>
                    <geom class="shell" type="box" pos="-0.005 0 0.045" size="0.09 0.135 0.072"/>
                    <geom class="shell" type="box" pos="0.095 0 0.035" size="0.016 0.095 0.06"/>
                    <geom class="shell" fromto="0 -0.165 0.045 0 0.165 0.045" size="0.055"/>
                    <geom class="dark" type="box" pos="-0.005 0 -0.07" size="0.088 0.115 0.045"/>
                    <geom class="dark" type="box" pos="-0.005 0 -0.145" size="0.08 0.09 0.036"/>
                    <geom class="shell" type="box" pos="0.085 0 -0.08" size="0.012 0.058 0.05" euler="0 0.12 0"/>
                    <geom class="shell" type="box" pos="-0.125 0 -0.025" size="0.04 0.09 0.135" euler="0 -0.15 0"/>
                    <geom class="shell" fromto="0.022 0 0.117 0.022 0 0.146" size="0.032"/>
                    <geom class="dark" fromto="-0.125 -0.1 -0.06 -0.125 0.1 -0.06" size="0.016" rgba="0.7 0.05 0.05 1"/>
                    <geom name="chest" class="collider" type="box" pos="-0.03 0 -0.02" size="0.13 0.115 0.135"/>
                    <geom class="outline" pos="0.032 0.059 0.07" size="0.092"/>
                    <geom class="outline" pos="0.032 -0.059 0.07" size="0.092"/>
                    <geom class="outline" pos="-0.09 0.059 0.076" size="0.113"/>
                    <geom class="outline" pos="-0.09 -0.059 0.076" size="0.113"/>
                    <geom class="outline" pos="-0.03 0.021 -0.056" size="0.18"/>
                    <geom class="outline" pos="-0.03 -0.021 -0.056" size="0.18"/>
                    <body name="left_arm_0" pos="0 0.22 0.080074">
                      <inertial mass="1.2616" pos="-0.00317 -0.03437 0" diaginertia="0.004339 0.004322 0.002231" quat="0.4414 0.4593 0.5383 0.5518"/>
                      <joint name="left_arm_0" class="arm" axis="0 0.939693 0.34202" range="-3.14159 3.14159"/>
                      <geom class="dark" fromto="-0.09 0 0 0.06 0 0" size="0.048"/>
                      <geom class="dark" fromto="0 0 0 0 -0.075 -0.027" size="0.045"/>
                      <geom name="left_shoulder" class="collider" type="sphere" pos="0 -0.013 0" size="0.065"/>
                      <geom class="outline" pos="-0.012 -0.013 -0.005" size="0.088"/>
                      <body name="left_arm_1">
                        <inertial mass="1.8814" pos="-0.00183 0.00041 -0.01009" diaginertia="0.003554 0.002966 0.002297" quat="0.7011 -0.0247 -0.0499 0.7109"/>
                        <joint name="left_arm_1" class="arm" axis="1 0 0" range="-0.017453 3.14159"/>
                        <geom class="dark" fromto="0 0 0 0 0 -0.091" size="0.046"/>
                        <geom name="left_armpit" class="collider" type="sphere" pos="0 0 -0.035" size="0.065"/>
                        <geom class="outline" pos="-0.007 0 -0.035" size="0.094"/>
                        <body name="left_arm_2">
                          <inertial mass="2.3563" pos="0.00066 -0.00039 -0.15743" diaginertia="0.008452 0.008024 0.002931" quat="0.9994 -0.0064 -0.0336 -0.0025"/>
                          <joint name="left_arm_2" class="arm" axis="0 0 1" range="-3.14159 3.14159"/>
                          <geom class="shell" fromto="0 0 -0.091 0 0 -0.225" size="0.045"/>
                          <geom class="dark" type="box" pos="0.01 0 -0.235" size="0.036 0.05 0.022"/>
                          <geom class="dark" fromto="0.031 -0.056 -0.276 0.031 0.056 -0.276" size="0.037"/>
                          <geom class="shell" fromto="0.031 -0.065 -0.276 0.031 0.065 -0.276" size="0.032"/>
                          <geom name="left_upper_arm" class="collider" type="capsule" fromto="0 0 -0.02 0.018 0 -0.27" size="0.05"/>
                          <geom class="outline" pos="0.006 0 -0.175" size="0.07"/>
                          <geom class="outline" pos="0.023 -0.001 -0.263" size="0.074"/>
                          <body name="left_arm_3" pos="0.031 0 -0.276">
                            <inertial mass="2.0091" pos="-0.01565 0.00793 -0.04998" diaginertia="0.007985 0.007836 0.001468" quat="0.9771 -0.0897 0.1138 -0.1558"/>
                            <joint name="left_arm_3" class="arm" axis="0 1 0" range="-2.61799 0.017453"/>
                            <geom class="shell" fromto="0 -0.045 0 0 0.045 0" size="0.039"/>
                            <geom class="dark" fromto="-0.012 0 -0.02 -0.031 0 -0.065" size="0.036"/>
                            <geom class="shell" fromto="-0.031 0 -0.055 -0.031 0 -0.154" size="0.034"/>
                            <geom name="left_forearm" class="collider" type="capsule" fromto="-0.028 0 -0.03 -0.031 0.008 -0.2" size="0.038"/>
                            <geom class="outline" pos="-0.009 -0.011 -0.022" size="0.07"/>
                            <geom class="outline" pos="-0.03 0.006 -0.122" size="0.052"/>
                            <body name="left_arm_4" pos="-0.031 0 -0.256">
                              <inertial mass="0.4251" pos="0 0.02696 0.06182" diaginertia="0.000886 0.000825 0.000266" quat="0.6869 0.1678 -0.1678 0.6869"/>
                              <joint name="left_arm_4" class="wrist" axis="0 0 1" range="-6.28319 6.28319"/>
                              <geom class="shell" fromto="0 0 0.102 0 0 0.078" size="0.033"/>
                              <geom class="shell" fromto="0 0.008 0.088 0 0.04 0.05" size="0.02"/>
                              <geom class="shell" type="box" pos="0 0.043 0.03" size="0.028 0.012 0.032"/>
                              <geom class="shell" fromto="0 0.031 0 0 0.056 0" size="0.032"/>
                              <geom name="left_cuff" class="collider" type="capsule" fromto="0 0.008 0.075 0 0.036 0.006" size="0.03"/>
                              <geom class="outline" pos="0.002 0.01 0.063" size="0.05"/>
                              <geom class="outline" pos="-0.002 0.038 0.006" size="0.033"/>
                              <body name="left_arm_5">
                                <inertial mass="1.6042" pos="0.00592 -0.01167 -0.02584" diaginertia="0.002744 0.002466 0.001615" quat="0.603 0.0988 -0.0458 0.7903"/>
                                <joint name="left_arm_5" class="wrist" axis="0 1 0" range="-1.74533 2.00713"/>
                                <geom class="shell" fromto="0 -0.06 0 0 0.03 0" size="0.032"/>
                                <geom class="dark" fromto="0 0 -0.035 0 0 -0.08" size="0.042"/>
                                <geom class="dark" type="box" pos="0.048 0 -0.025" size="0.018 0.018 0.05"/>
                                <geom name="left_wrist_joint" class="collider" type="sphere" pos="0.009 -0.005 -0.022" size="0.06"/>
                                <geom class="outline" pos="0.011 -0.005 -0.023" size="0.072"/>
                                <body name="left_arm_6">
                                  <inertial mass="0.4275" pos="-0.00025 0.0002 -0.10711" diaginertia="0.000489 0.000307 0.000296" quat="-0.0648 0.707 0.0557 0.702"/>
                                  <joint name="left_arm_6" class="wrist" axis="0 0 1" range="-2.96706 2.96706"/>
                                  <geom class="metal" fromto="0 0 -0.08 0 0 -0.126" size="0.044"/>
                                  <geom name="left_wrist" class="collider" type="capsule" fromto="0 0 -0.005 0 0 -0.105" size="0.042"/>
                                  <geom class="outline" pos="0 -0.001 -0.098" size="0.042"/>
                                  <body name="left_hand" pos="0 0 -0.1261" quat="0 1 -1 0">
                                    <inertial mass="0.467" pos="-0.00001 -0.00213 0.04287" diaginertia="0.000598 0.000528 0.000318" quat="0.0261 -0.0347 0.7194 -0.6933"/>
                                    <geom class="metal" type="box" pos="0 0 0.006" size="0.032 0.042 0.006"/>
                                    <geom class="metal" type="box" pos="0 0 0.031" size="0.025 0.036 0.02"/>
                                    <geom class="metal" type="box" pos="0 0 0.062" size="0.027 0.063 0.011"/>
                                    <geom class="dark" type="box" pos="-0.046 0 0.02" size="0.022 0.012 0.003"/>
                                    <!-- Far enough behind the lens that no mounting error puts the lens inside it. -->
                                    <geom class="metal" type="box" pos="-0.0733 0 0.0366" size="0.021 0.021 0.0115" euler="0 0.45 0" rgba="0.7 0.7 0.72 1"/>
                                    <geom name="left_palm" class="collider" type="box" pos="0 0 0.0465" size="0.027 0.06 0.0265"/>
                                    <geom class="outline" pos="0 0.028 0.042" size="0.043"/>
                                    <geom class="outline" pos="0 -0.028 0.042" size="0.043"/>
                                    <geom class="outline" pos="-0.073 0 0.037" size="0.03"/>
                                    <geom class="outline" pos="0 0.055 0.088" size="0.016"/>
                                    <geom class="outline" pos="0 0.056 0.119" size="0.015"/>
                                    <geom class="outline" pos="0 -0.055 0.088" size="0.016"/>
                                    <geom class="outline" pos="0 -0.056 0.119" size="0.015"/>
                                    <site name="left_tool" pos="0 0 0.1155"/>
                                    <camera name="left_wrist" pos="-0.062 0 0.06" xyaxes="0 -1 0 -0.9 0 0.435" fovy="58"/>
                                    <body name="left_finger_a" pos="0 0.05 0.074">
                                      <inertial mass="0.0333" pos="0 0.00578 0.0257" diaginertia="0.000011 0.000012 0.000002"/>
                                      <joint name="left_finger_a" class="finger"/>
                                      <geom class="metal" type="box" pos="0 0.0015 0.0305" size="0.012 0.0015 0.03" rgba="0.75 0.75 0.75 1"/>
                                      <geom class="metal" type="box" pos="0 0.007 0.0305" size="0.012 0.004 0.03"/>
                                      <geom class="metal" type="box" pos="0 0.0095 0.006" size="0.016 0.0065 0.0075"/>
                                      <geom name="left_finger_a" class="collider" type="box" pos="0 0.0055 0.0305" size="0.012 0.0055 0.03"/>
                                    </body>
                                    <body name="left_finger_b" pos="0 -0.05 0.074" quat="0 0 0 1">
                                      <inertial mass="0.0333" pos="0 0.00578 0.0257" diaginertia="0.000011 0.000012 0.000002"/>
                                      <joint name="left_finger_b" class="finger"/>
                                      <geom class="metal" type="box" pos="0 0.0015 0.0305" size="0.012 0.0015 0.03" rgba="0.75 0.75 0.75 1"/>
                                      <geom class="metal" type="box" pos="0 0.007 0.0305" size="0.012 0.004 0.03"/>
                                      <geom class="metal" type="box" pos="0 0.0095 0.006" size="0.016 0.0065 0.0075"/>
                                      <geom name="left_finger_b" class="collider" type="box" pos="0 0.0055 0.0305" size="0.012 0.0055 0.03"/>
                                    </body>
                                  </body>
                                </body>
                              </body>
                            </body>
                          </body>
                        </body>
                      </body>
                    </body>
                    <body name="right_arm_0" pos="0 -0.22 0.080074">
                      <inertial mass="1.2616" pos="-0.00317 0.03437 0" diaginertia="0.004339 0.004322 0.002231" quat="0.5367 0.5533 0.4395 0.4611"/>
                      <joint name="right_arm_0" class="arm" axis="0 0.939693 -0.34202" range="-3.14159 3.14159"/>
                      <geom class="dark" fromto="-0.09 0 0 0.06 0 0" size="0.048"/>
                      <geom class="dark" fromto="0 0 0 0 0.075 -0.027" size="0.045"/>
                      <geom name="right_shoulder" class="collider" type="sphere" pos="0 0.013 0" size="0.065"/>
                      <geom class="outline" pos="-0.012 0.013 -0.005" size="0.088"/>
                      <body name="right_arm_1">
                        <inertial mass="2.2729" pos="-0.00308 -0.00125 -0.01294" diaginertia="0.004477 0.003897 0.002864" quat="0.691 -0.0611 -0.0163 0.7201"/>
                        <joint name="right_arm_1" class="arm" axis="1 0 0" range="-3.14159 0.017453"/>
                        <geom class="dark" fromto="0 0 0 0 0 -0.091" size="0.046"/>
                        <geom name="right_armpit" class="collider" type="sphere" pos="0 0 -0.035" size="0.065"/>
                        <geom class="outline" pos="-0.007 0 -0.035" size="0.094"/>
                        <body name="right_arm_2">
                          <inertial mass="2.4691" pos="0.00115 -0.00197 -0.16193" diaginertia="0.009845 0.00928 0.003222" quat="0.9983 -0.0391 -0.0389 0.0181"/>
                          <joint name="right_arm_2" class="arm" axis="0 0 1" range="-3.14159 3.14159"/>
                          <geom class="shell" fromto="0 0 -0.091 0 0 -0.225" size="0.045"/>
                          <geom class="dark" type="box" pos="0.01 0 -0.235" size="0.036 0.05 0.022"/>
                          <geom class="dark" fromto="0.031 -0.056 -0.276 0.031 0.056 -0.276" size="0.037"/>
                          <geom class="shell" fromto="0.031 -0.065 -0.276 0.031 0.065 -0.276" size="0.032"/>
                          <geom name="right_upper_arm" class="collider" type="capsule" fromto="0 0 -0.02 0.018 0 -0.27" size="0.05"/>
                          <geom class="outline" pos="0.006 0 -0.175" size="0.07"/>
                          <geom class="outline" pos="0.023 0.001 -0.263" size="0.074"/>
                          <body name="right_arm_3" pos="0.031 0 -0.276">
                            <inertial mass="2.261" pos="-0.01603 -0.00693 -0.0455" diaginertia="0.008672 0.008493 0.001875" quat="0.9509 0.0933 0.1003 0.2774"/>
                            <joint name="right_arm_3" class="arm" axis="0 1 0" range="-2.61799 0.017453"/>
                            <geom class="shell" fromto="0 -0.045 0 0 0.045 0" size="0.039"/>
                            <geom class="dark" fromto="-0.012 0 -0.02 -0.031 0 -0.065" size="0.036"/>
                            <geom class="shell" fromto="-0.031 0 -0.055 -0.031 0 -0.154" size="0.034"/>
                            <geom name="right_forearm" class="collider" type="capsule" fromto="-0.028 0 -0.03 -0.031 -0.008 -0.2" size="0.038"/>
                            <geom class="outline" pos="-0.009 0.011 -0.022" size="0.07"/>
                            <geom class="outline" pos="-0.03 -0.006 -0.122" size="0.052"/>
                            <body name="right_arm_4" pos="-0.031 0 -0.256">
                              <inertial mass="0.4251" pos="0 -0.02696 0.06182" diaginertia="0.000886 0.000825 0.000266" quat="0.6869 -0.1678 0.1678 0.6869"/>
                              <joint name="right_arm_4" class="wrist" axis="0 0 1" range="-6.28319 6.28319"/>
                              <geom class="shell" fromto="0 0 0.102 0 0 0.078" size="0.033"/>
                              <geom class="shell" fromto="0 -0.008 0.088 0 -0.04 0.05" size="0.02"/>
                              <geom class="shell" type="box" pos="0 -0.043 0.03" size="0.028 0.012 0.032"/>
                              <geom class="shell" fromto="0 -0.031 0 0 -0.056 0" size="0.032"/>
                              <geom name="right_cuff" class="collider" type="capsule" fromto="0 -0.008 0.075 0 -0.036 0.006" size="0.03"/>
                              <geom class="outline" pos="0.002 -0.01 0.063" size="0.05"/>
                              <geom class="outline" pos="-0.002 -0.038 0.006" size="0.033"/>
                              <body name="right_arm_5">
                                <inertial mass="1.6051" pos="0.00593 -0.00538 -0.02585" diaginertia="0.002744 0.002466 0.001615" quat="0.6031 0.0987 -0.0458 0.7902"/>
                                <joint name="right_arm_5" class="wrist" axis="0 1 0" range="-1.74533 2.00713"/>
                                <geom class="shell" fromto="0 0.06 0 0 -0.03 0" size="0.032"/>
                                <geom class="dark" fromto="0 0 -0.035 0 0 -0.08" size="0.042"/>
                                <geom class="dark" type="box" pos="0.048 0 -0.025" size="0.018 0.018 0.05"/>
                                <geom name="right_wrist_joint" class="collider" type="sphere" pos="0.009 0.005 -0.022" size="0.06"/>
                                <geom class="outline" pos="0.011 0.005 -0.023" size="0.072"/>
                                <body name="right_arm_6">
                                  <inertial mass="0.4275" pos="0.00025 -0.0002 -0.10711" diaginertia="0.000489 0.000307 0.000296" quat="-0.0557 0.702 0.0648 0.707"/>
                                  <joint name="right_arm_6" class="wrist" axis="0 0 1" range="-2.96706 2.96706"/>
                                  <geom class="metal" fromto="0 0 -0.08 0 0 -0.126" size="0.044"/>
                                  <geom name="right_wrist" class="collider" type="capsule" fromto="0 0 -0.005 0 0 -0.105" size="0.042"/>
                                  <geom class="outline" pos="0 0.001 -0.098" size="0.042"/>
                                  <body name="right_hand" pos="0 0 -0.1261" quat="0 1 1 0">
                                    <inertial mass="0.467" pos="0.00001 0.00213 0.04287" diaginertia="0.000598 0.000528 0.000318" quat="0.6933 -0.7194 -0.0347 0.0261"/>
                                    <geom class="metal" type="box" pos="0 0 0.006" size="0.032 0.042 0.006"/>
                                    <geom class="metal" type="box" pos="0 0 0.031" size="0.025 0.036 0.02"/>
                                    <geom class="metal" type="box" pos="0 0 0.062" size="0.027 0.063 0.011"/>
                                    <geom class="dark" type="box" pos="-0.046 0 0.02" size="0.022 0.012 0.003"/>
                                    <geom class="metal" type="box" pos="-0.0733 0 0.0366" size="0.021 0.021 0.0115" euler="0 0.45 0" rgba="0.7 0.7 0.72 1"/>
                                    <geom name="right_palm" class="collider" type="box" pos="0 0 0.0465" size="0.027 0.06 0.0265"/>
                                    <geom class="outline" pos="0 0.028 0.042" size="0.043"/>
                                    <geom class="outline" pos="0 -0.028 0.042" size="0.043"/>
                                    <geom class="outline" pos="-0.073 0 0.037" size="0.03"/>
                                    <geom class="outline" pos="0 0.055 0.088" size="0.016"/>
                                    <geom class="outline" pos="0 0.056 0.119" size="0.015"/>
                                    <geom class="outline" pos="0 -0.055 0.088" size="0.016"/>
                                    <geom class="outline" pos="0 -0.056 0.119" size="0.015"/>
                                    <site name="right_tool" pos="0 0 0.1155"/>
                                    <camera name="right_wrist" pos="-0.062 0 0.06" xyaxes="0 -1 0 -0.9 0 0.435" fovy="58"/>
                                    <body name="right_finger_a" pos="0 0.05 0.074">
                                      <inertial mass="0.0333" pos="0 0.00578 0.0257" diaginertia="0.000011 0.000012 0.000002"/>
                                      <joint name="right_finger_a" class="finger"/>
                                      <geom class="metal" type="box" pos="0 0.0015 0.0305" size="0.012 0.0015 0.03" rgba="0.75 0.75 0.75 1"/>
                                      <geom class="metal" type="box" pos="0 0.007 0.0305" size="0.012 0.004 0.03"/>
                                      <geom class="metal" type="box" pos="0 0.0095 0.006" size="0.016 0.0065 0.0075"/>
                                      <geom name="right_finger_a" class="collider" type="box" pos="0 0.0055 0.0305" size="0.012 0.0055 0.03"/>
                                    </body>
                                    <body name="right_finger_b" pos="0 -0.05 0.074" quat="0 0 0 1">
                                      <inertial mass="0.0333" pos="0 0.00578 0.0257" diaginertia="0.000011 0.000012 0.000002"/>
                                      <joint name="right_finger_b" class="finger"/>
                                      <geom class="metal" type="box" pos="0 0.0015 0.0305" size="0.012 0.0015 0.03" rgba="0.75 0.75 0.75 1"/>
                                      <geom class="metal" type="box" pos="0 0.007 0.0305" size="0.012 0.004 0.03"/>
                                      <geom class="metal" type="box" pos="0 0.0095 0.006" size="0.016 0.0065 0.0075"/>
                                      <geom name="right_finger_b" class="collider" type="box" pos="0 0.0055 0.0305" size="0.012 0.0055 0.03"/>
                                    </body>
                                  </body>
                                </body>
                              </body>
                            </body>
                          </body>
                        </body>
                      </body>
                    </body>
                    <body name="head_0" pos="0.022 0 0.200073">
                      <inertial mass="0.7048" pos="-0.00042 0.00594 -0.0029" diaginertia="0.000662 0.000593 0.00036" quat="0.6869 0.7266 -0.0122 0"/>
                      <joint name="head_0" class="head" axis="0 0 1" range="-1.57 1.57"/>
                      <geom class="shell" fromto="0 0 -0.055 0 0 -0.02" size="0.022"/>
                      <geom class="shell" fromto="0 -0.056 0 0 0.04 0" size="0.032"/>
                      <body name="head_1">
                        <inertial mass="0.9526" pos="0.05315 0.00548 0.05914" diaginertia="0.001735 0.001363 0.000634" quat="0.2213 0.4656 -0.2619 0.8159"/>
                        <joint name="head_1" class="head" axis="0 1 0" range="-1.57 1.57"/>
                        <geom class="shell" fromto="0 0.042 0 0 0.058 0" size="0.031"/>
                        <geom class="metal" type="box" pos="0 0.02 0.04" size="0.02 0.042 0.004"/>
                        <geom class="metal" type="box" pos="0 0.06 0.02" size="0.02 0.003 0.022"/>
                        <geom class="dark" type="box" pos="0.012 0 0.058" size="0.016 0.05 0.014"/>
                        <geom name="head" class="collider" type="capsule" fromto="0 -0.02 0.015 0 0.025 0.015" size="0.05"/>
                        <geom class="outline" pos="0.005 0 0.015" size="0.071"/>
                        <camera name="head" pos="0.05 0 0.058" xyaxes="0 -1 0 0 0 1" fovy="139"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="left_finger_a" joint2="left_finger_b" solref="0.01 1"/>
    <joint joint1="right_finger_a" joint2="right_finger_b" solref="0.01 1"/>
  </equality>

  <actuator>
    <position class="drive" joint="base_x"/>
    <position class="drive" joint="base_y"/>
    <position class="turn" joint="base_yaw"/>
    <position class="torso" joint="torso_0"/>
    <position class="torso" joint="torso_1"/>
    <position class="torso" joint="torso_2"/>
    <position class="torso" joint="torso_3"/>
    <position class="torso" joint="torso_4"/>
    <position class="torso" joint="torso_5"/>
    <position class="arm" joint="left_arm_0"/>
    <position class="arm" joint="left_arm_1"/>
    <position class="arm" joint="left_arm_2"/>
    <position class="arm" joint="left_arm_3"/>
    <position class="wrist" joint="left_arm_4"/>
    <position class="wrist" joint="left_arm_5"/>
    <position class="wrist" joint="left_arm_6"/>
    <position class="finger" joint="left_finger_a"/>
    <position class="finger" joint="left_finger_b"/>
    <position class="arm" joint="right_arm_0"/>
    <position class="arm" joint="right_arm_1"/>
    <position class="arm" joint="right_arm_2"/>
    <position class="arm" joint="right_arm_3"/>
    <position class="wrist" joint="right_arm_4"/>
    <position class="wrist" joint="right_arm_5"/>
    <position class="wrist" joint="right_arm_6"/>
    <position class="finger" joint="right_finger_a"/>
    <position class="finger" joint="right_finger_b"/>
    <position class="head" joint="head_0"/>
    <position class="head" joint="head_1"/>
  </actuator>
</mujoco>
