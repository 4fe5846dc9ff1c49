<!--
  A look-alike of Anubis, the robot of SimVLA. Lengths, limits, masses, stiffnesses and cameras are its authors';
  shapes, inertias and damping are ours. The looks (group 2), colliders (group 3) and the outline that keeps clear of
  furniture (group 4) are primitives. Three planar joints stand in for the wheels.
-->
<mujoco model="anubis">
  <compiler angle="radian"/>

  <default>
    <geom contype="0" conaffinity="0" group="2" mass="0"/>
    <default class="shell"><geom type="cylinder" rgba="0.85 0.86 0.88 1"/></default>
    <default class="dark"><geom type="cylinder" rgba="0.12 0.12 0.13 1"/></default>
    <default class="metal"><geom type="cylinder" rgba="0.62 0.63 0.65 1"/></default>
    <default class="collider"><geom group="3"/></default>
    <default class="outline"><geom type="sphere" group="4"/></default>
    <!-- The base is critically damped, so that the steps of its targets do not shake what the hands hold. -->
    <default class="drive">
      <joint type="slide" range="-20 20"/>
      <position kp="50000" kv="3400" forcerange="-1000 1000" inheritrange="1"/>
    </default>
    <default class="turn">
      <joint range="-60 60" armature="5"/>
      <position kp="7000" kv="470" forcerange="-300 300" inheritrange="1"/>
    </default>
    <!-- Each servo lags by kv / kp = 0.08 s. The armature is kv times a 5 ms step, or it would chatter at the limit. -->
    <default class="arm">
      <joint armature="0.4"/>
      <position forcerange="-50 50" inheritrange="1"/>
    </default>
    <!-- 35 N against this damping closes the 80 mm gap at 160 mm/s. -->
    <default class="finger">
      <joint type="slide" axis="0 -1 0" range="0 0.04" armature="1.5" damping="440"/>
      <position kp="20000" forcerange="-35 35" inheritrange="1"/>
    </default>
  </default>

  <worldbody>
    <body name="root">
      <body name="base">
        <inertial mass="50" pos="0 0 0.39" diaginertia="3.537 3.429 1.91"/>
        <joint name="base_x" class="drive" axis="1 0 0"/>
        <joint name="base_y" class="drive" axis="0 1 0"/>
        <joint name="base_yaw" class="turn"/>
        <geom class="dark" fromto="0.095 0.165 0.095 0.115 0.199 0.095" size="0.095"/>
        <geom class="dark" fromto="-0.19 0 0.095 -0.23 0 0.095" size="0.095"/>
        <geom class="dark" fromto="0.095 -0.165 0.095 0.115 -0.199 0.095" size="0.095"/>
        <geom class="dark" type="box" pos="0 0 0.22" size="0.2325 0.246 0.03"/>
        <geom class="metal" fromto="0 0 0.05 0 0 0.19" size="0.15"/>
        <geom class="shell" type="box" pos="0 0 0.5" size="0.225 0.238 0.25"/>
        <geom class="dark" type="box" pos="0 0 0.7645" size="0.2325 0.246 0.0145"/>
        <geom class="metal" type="box" pos="-0.02 0 1" size="0.015 0.015 0.221"/>
        <geom class="metal" type="box" pos="0.015 0 1.212" size="0.04 0.012 0.008"/>
        <geom class="dark" type="box" pos="0.052 0 1.199" size="0.012 0.03 0.015" euler="0 0.698132 0"/>
        <geom name="base" class="collider" type="box" pos="0 0 0.3995" size="0.2325 0.246 0.3795"/>
        <geom name="mast" class="collider" type="capsule" fromto="-0.02 0 0.8 -0.02 0 1.2" size="0.02"/>
        <geom class="outline" type="capsule" fromto="0.11 0.125 0.1 0.11 0.125 0.7" size="0.15"/>
        <geom class="outline" type="capsule" fromto="0.11 0 0.1 0.11 0 0.7" size="0.15"/>
        <geom class="outline" type="capsule" fromto="0.11 -0.125 0.1 0.11 -0.125 0.7" size="0.15"/>
        <geom class="outline" type="capsule" fromto="-0.11 0.125 0.1 -0.11 0.125 0.7" size="0.15"/>
        <geom class="outline" type="capsule" fromto="-0.11 -0.125 0.1 -0.11 -0.125 0.7" size="0.15"/>
        <geom class="outline" type="capsule" fromto="-0.02 0 0.93 -0.02 0 1.19" size="0.04"/>
        <geom class="outline" pos="0.04 0 1.2" size="0.045"/>
        <camera name="front" pos="0.075 0 1.18" xyaxes="0 -1 0 0.642788 0 0.766044" fovy="74"/>
        <body name="left_arm_1" pos="-0.095 0.1355 0.8234" euler="-0.174533 0 0">
          <inertial mass="0.4" pos="0 0 0.031" diaginertia="0.0003 0.0003 0.0003"/>
          <joint name="left_arm_1" class="arm" range="-0.524 0.524"/>
          <geom class="dark" fromto="0 0 -0.05 0 0 0.025" size="0.045"/>
          <geom class="dark" fromto="0 -0.04 0.062 0 0.04 0.062" size="0.04"/>
          <geom class="outline" pos="0 0 0.04" size="0.065"/>
          <body name="left_arm_2" pos="0 0 0.062">
            <inertial mass="0.3" pos="0 0 0.15" diaginertia="0.0023 0.0023 0.0001"/>
            <joint name="left_arm_2" class="arm" axis="0 1 0" range="-0.745 1.92"/>
            <geom class="shell" type="box" pos="0 0 0.15" size="0.02 0.024 0.15"/>
            <geom class="dark" fromto="0 -0.035 0.3 0 0.035 0.3" size="0.032"/>
            <geom name="left_upper_arm" class="collider" type="capsule" fromto="0 0 0 0 0 0.3" size="0.033"/>
            <geom class="outline" type="capsule" fromto="0 0 0.06 0 0 0.3" size="0.048"/>
            <body name="left_arm_3" pos="0 0 0.3">
              <inertial mass="0.4" pos="0 0 0.16" diaginertia="0.0035 0.0035 0.0001"/>
              <joint name="left_arm_3" class="arm" axis="0 1 0" range="-0.175 2.793"/>
              <geom class="shell" type="box" pos="0 0 0.16" size="0.017 0.02 0.16"/>
              <geom class="dark" fromto="0 -0.027 0.32 0 0.027 0.32" size="0.024"/>
              <geom name="left_forearm" class="collider" type="capsule" fromto="0 0 0 0 0 0.32" size="0.027"/>
              <geom class="outline" type="capsule" fromto="0 0 0.06 0 0 0.32" size="0.038"/>
              <body name="left_arm_4" pos="0 0 0.32">
                <inertial mass="0.3" pos="0 0 0.02" diaginertia="0.0001 0.0001 0.0001"/>
                <joint name="left_arm_4" class="arm" axis="0 1 0" range="-1.571 1.745"/>
                <geom class="metal" type="box" pos="0 0 0.025" size="0.018 0.018 0.02"/>
                <body name="left_arm_5" pos="0 0 0.04">
                  <inertial mass="0.4" pos="0 0 0.013" diaginertia="0.0001 0.0001 0.0001"/>
                  <joint name="left_arm_5" class="arm" axis="-1 0 0" range="-1.571 1.571"/>
                  <geom class="dark" fromto="-0.024 0 0 0.024 0 0" size="0.021"/>
                  <geom class="metal" fromto="0 0 0 0 0 0.027" size="0.018"/>
                  <geom name="left_wrist" class="collider" type="sphere" size="0.028"/>
                  <geom class="outline" size="0.034"/>
                  <body name="left_hand" pos="0 0 0.027">
                    <inertial mass="0.4" pos="0 0 0.035" diaginertia="0.0005 0.0002 0.0005"/>
                    <joint name="left_arm_6" class="arm" range="-1.745 1.745"/>
                    <geom class="dark" fromto="0 0 0 0 0 0.036" size="0.024"/>
                    <geom class="shell" type="box" pos="0 0 0.049" size="0.02 0.058 0.014"/>
                    <geom class="metal" type="box" pos="-0.064 0 -0.02" size="0.058 0.008 0.002" euler="0 -0.56 0"/>
                    <geom class="dark" type="box" pos="-0.1215 0 -0.045" size="0.014 0.018 0.01" euler="0 0.436332 0"/>
                    <geom name="left_palm" class="collider" type="box" pos="0 0 0.043" size="0.02 0.058 0.02"/>
                    <geom class="outline" pos="0 0.03 0.04" size="0.04"/>
                    <geom class="outline" pos="0 -0.03 0.04" size="0.04"/>
                    <geom class="outline" pos="-0.118 0 -0.042" size="0.028"/>
                    <geom class="outline" pos="0 0.049 0.08" size="0.022"/>
                    <geom class="outline" pos="0 0.049 0.11" size="0.022"/>
                    <geom class="outline" pos="0 0.049 0.14" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.08" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.11" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.14" size="0.022"/>
                    <site name="left_tool" pos="0 0 0.1375"/>
                    <camera name="wrist_left" pos="-0.11 0 -0.0204" xyaxes="0 -1 0 -0.906308 0 0.422618" fovy="35"/>
                    <body name="left_finger_a" pos="0 0.04 0.11">
                      <inertial mass="0.03" pos="0 0.009 0" diaginertia="0.000022 0.000025 0.000004"/>
                      <joint name="left_finger_a" class="finger"/>
                      <geom class="dark" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                      <geom name="left_finger_a" class="collider" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                    </body>
                    <body name="left_finger_b" pos="0 -0.04 0.11" quat="0 0 0 1">
                      <inertial mass="0.03" pos="0 0.009 0" diaginertia="0.000022 0.000025 0.000004"/>
                      <joint name="left_finger_b" class="finger"/>
                      <geom class="dark" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                      <geom name="left_finger_b" class="collider" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
        <body name="right_arm_1" pos="-0.095 -0.1355 0.8234" euler="0.174533 0 0">
          <inertial mass="0.4" pos="0 0 0.031" diaginertia="0.0003 0.0003 0.0003"/>
          <joint name="right_arm_1" class="arm" range="-0.524 0.524"/>
          <geom class="dark" fromto="0 0 -0.05 0 0 0.025" size="0.045"/>
          <geom class="dark" fromto="0 -0.04 0.062 0 0.04 0.062" size="0.04"/>
          <geom class="outline" pos="0 0 0.04" size="0.065"/>
          <body name="right_arm_2" pos="0 0 0.062">
            <inertial mass="0.3" pos="0 0 0.15" diaginertia="0.0023 0.0023 0.0001"/>
            <joint name="right_arm_2" class="arm" axis="0 1 0" range="-0.745 1.92"/>
            <geom class="shell" type="box" pos="0 0 0.15" size="0.02 0.024 0.15"/>
            <geom class="dark" fromto="0 -0.035 0.3 0 0.035 0.3" size="0.032"/>
            <geom name="right_upper_arm" class="collider" type="capsule" fromto="0 0 0 0 0 0.3" size="0.033"/>
            <geom class="outline" type="capsule" fromto="0 0 0.06 0 0 0.3" size="0.048"/>
            <body name="right_arm_3" pos="0 0 0.3">
              <inertial mass="0.4" pos="0 0 0.16" diaginertia="0.0035 0.0035 0.0001"/>
              <joint name="right_arm_3" class="arm" axis="0 1 0" range="-0.175 2.793"/>
              <geom class="shell" type="box" pos="0 0 0.16" size="0.017 0.02 0.16"/>
              <geom class="dark" fromto="0 -0.027 0.32 0 0.027 0.32" size="0.024"/>
              <geom name="right_forearm" class="collider" type="capsule" fromto="0 0 0 0 0 0.32" size="0.027"/>
              <geom class="outline" type="capsule" fromto="0 0 0.06 0 0 0.32" size="0.038"/>
              <body name="right_arm_4" pos="0 0 0.32">
                <inertial mass="0.3" pos="0 0 0.02" diaginertia="0.0001 0.0001 0.0001"/>
                <joint name="right_arm_4" class="arm" axis="0 1 0" range="-1.571 1.745"/>
                <geom class="metal" type="box" pos="0 0 0.025" size="0.018 0.018 0.02"/>
                <body name="right_arm_5" pos="0 0 0.04">
                  <inertial mass="0.4" pos="0 0 0.013" diaginertia="0.0001 0.0001 0.0001"/>
                  <joint name="right_arm_5" class="arm" axis="-1 0 0" range="-1.571 1.571"/>
                  <geom class="dark" fromto="-0.024 0 0 0.024 0 0" size="0.021"/>
                  <geom class="metal" fromto="0 0 0 0 0 0.027" size="0.018"/>
                  <geom name="right_wrist" class="collider" type="sphere" size="0.028"/>
                  <geom class="outline" size="0.034"/>
                  <body name="right_hand" pos="0 0 0.027">
                    <inertial mass="0.4" pos="0 0 0.035" diaginertia="0.0005 0.0002 0.0005"/>
                    <joint name="right_arm_6" class="arm" range="-1.745 1.745"/>
                    <geom class="dark" fromto="0 0 0 0 0 0.036" size="0.024"/>
                    <geom class="shell" type="box" pos="0 0 0.049" size="0.02 0.058 0.014"/>
                    <geom class="metal" type="box" pos="-0.064 0 -0.02" size="0.058 0.008 0.002" euler="0 -0.56 0"/>
                    <geom class="dark" type="box" pos="-0.1215 0 -0.045" size="0.014 0.018 0.01" euler="0 0.436332 0"/>
                    <geom name="right_palm" class="collider" type="box" pos="0 0 0.043" size="0.02 0.058 0.02"/>
                    <geom class="outline" pos="0 0.03 0.04" size="0.04"/>
                    <geom class="outline" pos="0 -0.03 0.04" size="0.04"/>
                    <geom class="outline" pos="-0.118 0 -0.042" size="0.028"/>
                    <geom class="outline" pos="0 0.049 0.08" size="0.022"/>
                    <geom class="outline" pos="0 0.049 0.11" size="0.022"/>
                    <geom class="outline" pos="0 0.049 0.14" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.08" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.11" size="0.022"/>
                    <geom class="outline" pos="0 -0.049 0.14" size="0.022"/>
                    <site name="right_tool" pos="0 0 0.1375"/>
                    <camera name="wrist_right" pos="-0.11 0 -0.0204" xyaxes="0 -1 0 -0.906308 0 0.422618" fovy="35"/>
                    <body name="right_finger_a" pos="0 0.04 0.11">
                      <inertial mass="0.03" pos="0 0.009 0" diaginertia="0.000022 0.000025 0.000004"/>
                      <joint name="right_finger_a" class="finger"/>
                      <geom class="dark" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                      <geom name="right_finger_a" class="collider" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                    </body>
                    <body name="right_finger_b" pos="0 -0.04 0.11" quat="0 0 0 1">
                      <inertial mass="0.03" pos="0 0.009 0" diaginertia="0.000022 0.000025 0.000004"/>
                      <joint name="right_finger_b" class="finger"/>
                      <geom class="dark" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
                      <geom name="right_finger_b" class="collider" type="box" pos="0 0.009 0" size="0.0175 0.009 0.0465"/>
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
    <position class="arm" joint="left_arm_1" kp="352" kv="28"/>
    <position class="arm" joint="left_arm_2" kp="708" kv="57"/>
    <position class="arm" joint="left_arm_3" kp="859" kv="69"/>
    <position class="arm" joint="left_arm_4" kp="272" kv="22"/>
    <position class="arm" joint="left_arm_5" kp="922" kv="74"/>
    <position class="arm" joint="left_arm_6" kp="984" kv="79"/>
    <position class="finger" joint="left_finger_a"/>
    <position class="finger" joint="left_finger_b"/>
    <position class="arm" joint="right_arm_1" kp="352" kv="28"/>
    <position class="arm" joint="right_arm_2" kp="708" kv="57"/>
    <position class="arm" joint="right_arm_3" kp="859" kv="69"/>
    <position class="arm" joint="right_arm_4" kp="272" kv="22"/>
    <position class="arm" joint="right_arm_5" kp="922" kv="74"/>
    <position class="arm" joint="right_arm_6" kp="984" kv="79"/>
    <position class="finger" joint="right_finger_a"/>
    <position class="finger" joint="right_finger_b"/>
  </actuator>
</mujoco>
