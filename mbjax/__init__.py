"""mbjax"""
