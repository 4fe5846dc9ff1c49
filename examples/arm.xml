<!-- An invented arm with six joints, laid out like a UR5, and two sliding fingers. -->
<mujoco model="arm">
  <compiler angle="radian"/>
  <asset>
    <material name="gray" rgba="0.75 0.76 0.78 1"/>
    <material name="blue" rgba="0.25 0.5 0.7 1"/>
    <material name="dark" rgba="0.15 0.15 0.16 1"/>
  </asset>
  <worldbody>
    <body name="base" pos="0 0 0">
      <inertial mass="3" pos="0 0 0.045" diaginertia="0.008 0.008 0.01"/>
      <geom type="cylinder" size="0.075 0.045" pos="0 0 0.045" material="dark"/>
      <body name="shoulder" pos="0 0 0.16">
        <inertial mass="3.5" pos="0 0 0" diaginertia="0.01 0.01 0.007"/>
        <joint name="shoulder_pan" axis="0 0 1" range="-6.28 6.28" actuatorfrcrange="-150 150"/>
        <geom type="cylinder" size="0.06 0.07" pos="0 0 0" material="blue"/>
        <body name="upper_arm" pos="0 0.13 0">
          <inertial mass="8" pos="0 0 0.21" diaginertia="0.13 0.13 0.015"/>
          <joint name="shoulder_lift" axis="0 1 0" range="-6.28 6.28" actuatorfrcrange="-150 150"/>
          <geom type="cylinder" size="0.058 0.07" pos="0 0 0" zaxis="0 1 0" material="blue"/>
          <geom type="cylinder" size="0.043 0.21" pos="0 0 0.21" material="gray"/>
          <geom type="cylinder" size="0.052 0.06" pos="0 0 0.42" zaxis="0 1 0" material="blue"/>
          <body name="forearm" pos="0 -0.12 0.42">
            <inertial mass="2.3" pos="0 0 0.19" diaginertia="0.03 0.03 0.004"/>
            <joint name="elbow" axis="0 1 0" range="-2.9 2.9" actuatorfrcrange="-150 150"/>
            <geom type="cylinder" size="0.048 0.06" pos="0 0 0" zaxis="0 1 0" material="blue"/>
            <geom type="cylinder" size="0.035 0.195" pos="0 0 0.195" material="gray"/>
            <geom type="cylinder" size="0.04 0.05" pos="0 0 0.39" zaxis="0 1 0" material="blue"/>
            <body name="wrist_1" pos="0 0.1 0.39">
              <inertial mass="1.2" pos="0 0 0" diaginertia="0.002 0.002 0.002"/>
              <joint name="wrist_1" axis="0 1 0" range="-6.28 6.28" actuatorfrcrange="-28 28"/>
              <geom type="cylinder" size="0.04 0.055" pos="0 0 0" material="blue"/>
              <geom type="cylinder" size="0.038 0.025" pos="0 -0.025 0" zaxis="0 1 0" material="gray"/>
              <body name="wrist_2" pos="0 0 0.1">
                <inertial mass="1.2" pos="0 0 0" diaginertia="0.002 0.002 0.002"/>
                <joint name="wrist_2" axis="0 0 1" range="-6.28 6.28" actuatorfrcrange="-28 28"/>
                <geom type="cylinder" size="0.04 0.055" pos="0 0 0" zaxis="0 1 0" material="blue"/>
                <geom type="cylinder" size="0.038 0.025" pos="0 0 -0.025" material="gray"/>
                <body name="palm" pos="0 0.055 0">
                  <inertial mass="0.9" pos="0 0.05 0" diaginertia="0.001 0.001 0.001"/>
                  <joint name="wrist_3" axis="0 1 0" range="-6.28 6.28" actuatorfrcrange="-28 28"/>
                  <geom type="cylinder" size="0.036 0.025" pos="0 0.025 0" zaxis="0 1 0" material="gray"/>
                  <geom type="box" size="0.055 0.025 0.025" pos="0 0.075 0" material="dark"/>
                  <site name="pinch" pos="0 0.16 0" xyaxes="0 0 1 1 0 0"/>
                  <body name="left_finger" pos="0 0.1 0">
                    <inertial mass="0.05" pos="0.005 0.035 0" diaginertia="3e-05 1e-05 3e-05"/>
                    <joint name="left_finger" type="slide" axis="1 0 0" range="0 0.045" actuatorfrcrange="-60 60"/>
                    <geom type="box" size="0.005 0.0375 0.01" pos="0.005 0.0375 0" material="gray"/>
                  </body>
                  <body name="right_finger" pos="0 0.1 0">
                    <inertial mass="0.05" pos="-0.005 0.035 0" diaginertia="3e-05 1e-05 3e-05"/>
                    <joint name="right_finger" type="slide" axis="1 0 0" range="-0.045 0" actuatorfrcrange="-60 60"/>
                    <geom type="box" size="0.005 0.0375 0.01" pos="-0.005 0.0375 0" material="gray"/>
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
    <joint joint1="right_finger" joint2="left_finger" polycoef="0 -1 0 0 0"/>
  </equality>
</mujoco>
