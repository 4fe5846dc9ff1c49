<!--
  A Franka Research 3 with a Robotiq 2F-85 hand. Lengths, limits and inertias are the makers'. The looks
  (group 2), colliders (group 3) and the outline that keeps clear of furniture (group 4) are primitives. Two coupled
  slides stand in for the hand's linkage.
-->
<mujoco model="fr3">
  <compiler angle="radian"/>

  <default>
    <geom contype="0" conaffinity="0" group="2" mass="0"/>
    <default class="shell"><geom type="capsule" size="0.055" rgba="0.93 0.93 0.94 1"/></default>
    <default class="band"><geom type="cylinder" size="0.056" rgba="0.17 0.17 0.18 1"/></default>
    <default class="hand"><geom type="box" rgba="0.16 0.16 0.17 1"/></default>
    <default class="collider"><geom group="3"/></default>
    <default class="outline"><geom type="capsule" size="0.062" group="4"/></default>
    <!-- Each servo lags by kv / kp = 0.1 s. A higher kv would chatter at the torque limit over a 4 ms step. -->
    <default class="arm">
      <joint armature="0.195" damping="0.21"/>
      <position kp="900" kv="90" forcerange="-87 87" inheritrange="1"/>
    </default>
    <default class="wrist">
      <joint armature="0.074" damping="0.21"/>
      <position kp="300" kv="30" forcerange="-12 12" inheritrange="1"/>
    </default>
    <!-- 40 N against this damping closes the 85 mm gap at 150 mm/s. -->
    <default class="finger">
      <joint type="slide" axis="0 -1 0" range="0 0.0425" armature="1" damping="533"/>
      <position kp="20000" forcerange="-40 40" inheritrange="1"/>
    </default>
  </default>

  <worldbody>
    <body name="link0">
      <geom class="band" fromto="0 0 0 0 0 0.015" size="0.088"/>
      <geom class="shell" type="cylinder" fromto="0 0 0.015 0 0 0.133" size="0.066"/>
      <geom class="shell" type="box" pos="-0.085 0 0.04" size="0.065 0.06 0.04"/>
      <body name="link1" pos="0 0 0.333">
        <inertial mass="2.92747" pos="0 -0.018125 -0.038604" diaginertia="0.023929 0.022725 0.006106" quat="0.9981 -0.0605 0.0038 0.011"/>
        <joint name="joint1" class="arm" range="-2.7437 2.7437"/>
        <geom class="band" fromto="0 0 -0.2 0 0 -0.188" size="0.06"/>
        <geom class="shell" fromto="0 0 -0.17 0 -0.06 0" size="0.058"/>
        <geom class="band" fromto="0 -0.012 0 0 0.012 0"/>
        <geom class="outline" fromto="0 0 -0.17 0 -0.06 0"/>
        <body name="link2" quat="1 -1 0 0">
          <inertial mass="2.93554" pos="0.003183 -0.074322 0.008815" diaginertia="0.062957 0.041192 0.024637" quat="0.5026 0.5844 -0.466 0.4344"/>
          <joint name="joint2" class="arm" range="-1.7837 1.7837"/>
          <geom class="shell" fromto="0 0 0.06 0 -0.17 0" size="0.058"/>
          <geom class="outline" fromto="0 0 0.06 0 -0.19 0"/>
          <body name="link3" pos="0 -0.316 0" quat="1 1 0 0">
            <inertial mass="2.2449" pos="0.040702 -0.00482 -0.028973" diaginertia="0.026741 0.018987 0.017159" quat="0.921 -0.2442 0.1553 0.2607"/>
            <joint name="joint3" class="arm" range="-2.9007 2.9007"/>
            <geom class="band" fromto="0 0 -0.13 0 0 -0.118" size="0.058"/>
            <geom class="shell" fromto="0 0 -0.1 0.0825 0.05 0"/>
            <geom class="outline" fromto="0 0 -0.08 0.0825 0.055 0"/>
            <body name="link4" pos="0.0825 0 0" quat="1 1 0 0">
              <inertial mass="2.6156" pos="-0.04591 0.063049 -0.008519" diaginertia="0.05139 0.037272 0.016005" quat="0.438 0.8033 0.0094 0.4034"/>
              <joint name="joint4" class="arm" range="-3.0421 -0.1518"/>
              <geom class="band" fromto="0 0 -0.012 0 0 0.012" size="0.053"/>
              <geom class="shell" fromto="0 0 0.05 -0.0825 0.1 0"/>
              <geom class="outline" fromto="0 0 0.055 -0.0825 0.1 0"/>
              <body name="link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
                <inertial mass="2.32712" pos="-0.001604 0.029254 -0.097297" diaginertia="0.057934 0.044914 0.013063" quat="0.919 0.1256 0.0752 -0.366"/>
                <joint name="joint5" class="wrist" range="-2.8065 2.8065"/>
                <geom class="band" fromto="0 0 -0.268 0 0 -0.256"/>
                <geom class="shell" fromto="0 0 -0.24 0 0.012 -0.19" size="0.053"/>
                <geom class="shell" fromto="0 0.035 -0.19 0 0.085 0" size="0.036"/>
                <geom class="band" fromto="0 0.03 0 0 0.075 0" size="0.045"/>
                <geom name="forearm" class="collider" type="capsule" fromto="0 0 -0.28 0 0.04 0" size="0.06"/>
                <geom class="outline" fromto="0 0 -0.22 0 0.07 0" size="0.057"/>
                <body name="link6" quat="1 1 0 0">
                  <inertial mass="1.81704" pos="0.059713 -0.04103 -0.010169" diaginertia="0.017504 0.016112 0.001935" quat="0.6213 0.5527 0.51 0.2201"/>
                  <joint name="joint6" class="wrist" range="0.5445 4.5169"/>
                  <geom class="shell" fromto="0 0 0.005 0.07 0.015 0" size="0.046"/>
                  <geom class="shell" fromto="0.088 -0.02 0 0.088 0.038 0" size="0.045"/>
                  <geom name="wrist" class="collider" type="capsule" fromto="0 0 0 0.088 0.025 0" size="0.05"/>
                  <geom class="outline" fromto="0 0 0 0.088 0.025 0" size="0.052"/>
                  <body name="link7" pos="0.088 0 0" quat="1 1 0 0">
                    <inertial mass="0.627143" pos="0.004523 0.008626 -0.016163" diaginertia="0.000224 0.000224 0.000001" quat="0.7276 0.0979 -0.2491 0.6317"/>
                    <joint name="joint7" class="wrist" range="-3.0159 3.0159"/>
                    <geom class="band" fromto="0 0 0.04 0 0 0.056" size="0.043"/>
                    <geom class="shell" type="cylinder" fromto="0 0 0.056 0 0 0.107" size="0.044"/>
                    <body name="hand" pos="0 0 0.107" quat="1 0 0 -1">
                      <inertial mass="0.95" pos="0 0 0.04" diaginertia="0.0008 0.0006 0.0004"/>
                      <geom class="hand" type="cylinder" fromto="0 0 0 0 0 0.05" size="0.0375"/>
                      <geom class="hand" pos="0 0 0.066" size="0.02 0.042 0.018"/>
                      <geom class="hand" pos="-0.058 0 0.004" size="0.028 0.012 0.003"/>
                      <!-- Far enough behind the lens that no mounting error puts the lens inside it. -->
                      <geom class="hand" pos="-0.0925 0 0.0035" size="0.013 0.06 0.012" euler="0 0.42 0"/>
                      <geom name="palm" class="collider" type="box" pos="0 0 0" size="0.038 0.045 0.085"/>
                      <geom class="outline" fromto="0 0 -0.06 0 0 0.13" size="0.04"/>
                      <site name="tool" pos="0 0 0.1558"/>
                      <camera name="wrist" pos="-0.078 0 0.036" xyaxes="0 -1 0 -0.913 0 0.408" fovy="52"/>
                      <body name="left_finger" pos="0 0.0425 0.152">
                        <inertial mass="0.05" pos="0 0.01 -0.03" diaginertia="0.00003 0.00003 0.00001"/>
                        <joint name="left_finger" class="finger"/>
                        <geom class="hand" pos="0 0.002 0" size="0.011 0.002 0.019" rgba="0.45 0.45 0.46 1"/>
                        <geom class="hand" pos="0 0.008 -0.008" size="0.011 0.004 0.027"/>
                        <geom class="hand" pos="0 0.006 -0.054" size="0.016 0.006 0.026" euler="-0.15 0 0"/>
                        <geom name="left_finger" class="collider" type="box" pos="0 0.006 -0.024" size="0.011 0.006 0.043"/>
                      </body>
                      <body name="right_finger" pos="0 -0.0425 0.152" quat="0 0 0 1">
                        <inertial mass="0.05" pos="0 0.01 -0.03" diaginertia="0.00003 0.00003 0.00001"/>
                        <joint name="right_finger" class="finger"/>
                        <geom class="hand" pos="0 0.002 0" size="0.011 0.002 0.019" rgba="0.45 0.45 0.46 1"/>
                        <geom class="hand" pos="0 0.008 -0.008" size="0.011 0.004 0.027"/>
                        <geom class="hand" pos="0 0.006 -0.054" size="0.016 0.006 0.026" euler="-0.15 0 0"/>
                        <geom name="right_finger" class="collider" type="box" pos="0 0.006 -0.024" size="0.011 0.006 0.043"/>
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
    <joint joint1="left_finger" joint2="right_finger" solref="0.01 1"/>
  </equality>

  <actuator>
    <position class="arm" joint="joint1"/>
    <position class="arm" joint="joint2"/>
    <position class="arm" joint="joint3"/>
    <position class="arm" joint="joint4"/>
    <position class="wrist" joint="joint5"/>
    <position class="wrist" joint="joint6"/>
    <position class="wrist" joint="joint7"/>
    <position class="finger" joint="left_finger"/>
    <position class="finger" joint="right_finger"/>
  </actuator>
</mujoco>
